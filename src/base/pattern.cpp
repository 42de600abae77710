#include "base/pattern.hpp"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>

#include "base/error.hpp"

namespace wavelens {

struct Pattern::Compiled {
  Compiled(const std::string& text, std::string_view option) {
    const int error = regcomp(&regex, text.c_str(), REG_EXTENDED | REG_NOSUB);
    if (error == 0) return;
    char reason[128];
    regerror(error, &regex, reason, sizeof reason);
    throw UsageError(
        fmt::format("{} was given '{}', which is no regular expression: {}", option, text, reason),
        "Write it as for grep -E, with a backslash before a literal (, [ or *.");
  }
  Compiled(const Compiled&) = delete;
  Compiled& operator=(const Compiled&) = delete;
  ~Compiled() { regfree(&regex); }

  regex_t regex{};
};

Pattern::Pattern(std::string text, std::string_view option)
    : text_(std::move(text)), compiled_(std::make_shared<Compiled>(text_, option)) {}

bool Pattern::is_in(const std::string& name) const {
  return regexec(&compiled_->regex, name.c_str(), 0, nullptr, 0) == 0;
}

bool NameFilter::includes(const std::string& name) const {
  return included.empty() ||
         std::ranges::any_of(included, [&](const Pattern& pattern) { return pattern.is_in(name); });
}

bool NameFilter::excludes(const std::string& name) const {
  return std::ranges::any_of(excluded, [&](const Pattern& pattern) { return pattern.is_in(name); });
}

}  // namespace wavelens
