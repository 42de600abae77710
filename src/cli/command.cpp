#include "cli/command.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <span>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace wavelens::cli {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr Unit kNoUnits[] = {{"", 1}};
constexpr Unit kTimeUnits[] = {
    {"ns", 1},      {"us", kMicrosecond}, {"", kSecond},         {"ms", kMillisecond},
    {"s", kSecond}, {"m", 60 * kSecond},  {"h", 3600 * kSecond}, {"d", 86'400 * kSecond}};
constexpr Unit kSizeUnits[] = {{"", 1},          {"B", 1},       {"k", 1 << 10},   {"K", 1 << 10},
                               {"M", 1 << 20},   {"G", 1 << 30}, {"KiB", 1 << 10}, {"MiB", 1 << 20},
                               {"GiB", 1 << 30}, {"kB", 1e3},    {"KB", 1e3},      {"MB", 1e6},
                               {"GB", 1e9}};
constexpr double kLongestNs = 1e18;  // a few such can be added without overflow

// NaN, which is within no bounds, unless the text is a number followed by one of the units.
double quantity(std::string_view text, std::span<const Unit> units) {
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(stop - text.data());
  if (text.size() > 1 && text[0] == ' ') text.remove_prefix(1);
  for (const Unit& unit : units) {
    if (error == std::errc() && text == unit.name) return number * unit.size;
  }
  return NAN;
}

}  // namespace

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
  if (!has(name)) return std::nullopt;
  const double result = quantity(*value(name), kNoUnits);
  if (result >= lowest && result <= highest) return result;
  refuse(name, fmt::format("Give a number from {} to {}.", lowest, highest));
}

std::optional<int64_t> Arguments::duration_ns(const std::string& name, int64_t shortest_ns) const {
  if (!has(name)) return std::nullopt;
  const double ns = std::round(quantity(*value(name), kTimeUnits));
  if (ns >= static_cast<double>(shortest_ns) && ns <= kLongestNs) return static_cast<int64_t>(ns);
  const std::string bound = shortest_ns == 0 ? "" : " The least is " + human_duration(shortest_ns) + ".";
  refuse(name, "Give a number of seconds, or one with a unit, as in 250ms, 1.5s, 10m, 2h or 7d." + bound);
}

std::optional<uint64_t> Arguments::bytes(const std::string& name, uint64_t highest) const {
  if (!has(name)) return std::nullopt;
  const double size = std::round(quantity(*value(name), kSizeUnits));
  if (size >= 1 && size <= static_cast<double>(highest)) return static_cast<uint64_t>(size);
  refuse(name, fmt::format("Give from 1 to {} bytes, as in 4096, 64KiB or 1MB.", highest));
}

std::string Arguments::spelling(const std::string& name) const {
  const auto found = origins.find(name);
  return found == origins.end() ? "--" + name : found->second;
}

void Arguments::refuse(const std::string& name, const std::string& remedy) const {
  throw UsageError(fmt::format("{} cannot be '{}'", spelling(name), value(name).value_or("")), remedy);
}

}  // namespace wavelens::cli
