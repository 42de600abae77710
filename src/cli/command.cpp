#include "cli/command.hpp"

#include <fmt/core.h>

#include <charconv>

#include "base/error.hpp"

namespace wavelens::cli {

std::optional<std::string> Arguments::value(const std::string& name) const {
  const std::vector<std::string> given = values(name);
  if (given.empty()) return std::nullopt;
  return given.back();
}

std::vector<std::string> Arguments::values(const std::string& name) const {
  const auto found = options.find(name);
  return found == options.end() ? std::vector<std::string>() : found->second;
}

std::optional<double> Arguments::number(const std::string& name, double lowest, double highest) const {
  const std::optional<std::string> text = value(name);
  if (!text) return std::nullopt;
  double result = 0;
  const char* end = text->data() + text->size();
  const auto [stop, error] = std::from_chars(text->data(), end, result);
  if (error == std::errc() && stop == end && result >= lowest && result <= highest) return result;
  throw UsageError(fmt::format("--{} cannot be '{}'", name, *text),
                   fmt::format("Give a number from {} to {}.", lowest, highest));
}

}  // namespace wavelens::cli
