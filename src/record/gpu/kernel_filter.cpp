#include "record/gpu/kernel_filter.hpp"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/gpu_plan.hpp"

namespace wavelens::record {
namespace {

// 0 unless the text is a whole number.
uint64_t launch_number(std::string_view text) {
  uint64_t number = 0;
  text = trimmed(text);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? number : 0;
}

}  // namespace

class KernelFilter::Pattern {
 public:
  Pattern(const std::string& text, std::string_view option) : text_(text) {
    const int error = regcomp(&compiled_, text.c_str(), REG_EXTENDED | REG_NOSUB);
    if (error == 0) return;
    char reason[128];
    regerror(error, &compiled_, reason, sizeof reason);
    throw UsageError(
        fmt::format("{} was given '{}', which is no regular expression: {}", option, text, reason),
        "Write it as for grep -E, with a backslash before a literal (, [ or *.");
  }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  bool is_in(const std::string& name) const { return regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0; }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  regex_t compiled_{};
};

void KernelFilter::include(const std::string& pattern, std::string_view option) {
  included_.push_back(std::make_shared<Pattern>(pattern, option));
}

void KernelFilter::exclude(const std::string& pattern, std::string_view option) {
  excluded_.push_back(std::make_shared<Pattern>(pattern, option));
}

void KernelFilter::choose_launches(std::string_view list, std::string_view option) {
  for (const std::string_view item : split(list, ',')) {
    const size_t dash = item.find('-');
    const std::string_view end = dash == std::string_view::npos ? item : item.substr(dash + 1);
    launches_.push_back(
        {launch_number(item.substr(0, dash)), trimmed(end).empty() ? UINT64_MAX : launch_number(end)});
  }
  const auto is_wrong = [](const Launches& range) { return range.first == 0 || range.last < range.first; };
  if (!launches_.empty() && std::none_of(launches_.begin(), launches_.end(), is_wrong)) return;
  throw UsageError(fmt::format("{} was given '{}', which is no list of launches", option, list),
                   "Launches count from 1. Give numbers and rising ranges, as in 1,10-20,100-");
}

bool KernelFilter::admits_name(const std::string& name) const {
  const auto matches = [&](const auto& pattern) { return pattern->is_in(name); };
  return (included_.empty() || std::any_of(included_.begin(), included_.end(), matches)) &&
         std::none_of(excluded_.begin(), excluded_.end(), matches);
}

bool KernelFilter::admits_launch(uint64_t number) const {
  const auto holds_it = [&](const Launches& range) { return range.first <= number && number <= range.last; };
  return launches_.empty() || std::any_of(launches_.begin(), launches_.end(), holds_it);
}

std::string KernelFilter::plan() const {
  std::string lines;
  for (const auto& pattern : included_)
    lines += fmt::format("{} {}\n", ring::plan::kInclude, pattern->text());
  for (const auto& pattern : excluded_)
    lines += fmt::format("{} {}\n", ring::plan::kExclude, pattern->text());
  for (const auto& [first, last] : launches_)
    lines += fmt::format("{} {} {}\n", ring::plan::kLaunches, first, last);
  return lines;
}

}  // namespace wavelens::record
