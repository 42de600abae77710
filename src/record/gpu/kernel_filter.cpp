#include "record/gpu/kernel_filter.hpp"

#include <fmt/core.h>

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

void KernelFilter::include(const std::string& pattern, std::string_view option) {
  names_.included.emplace_back(pattern, option);
}

void KernelFilter::exclude(const std::string& pattern, std::string_view option) {
  names_.excluded.emplace_back(pattern, option);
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

bool KernelFilter::admits_launch(uint64_t number) const {
  const auto holds_it = [&](const Launches& range) { return range.first <= number && number <= range.last; };
  return launches_.empty() || std::any_of(launches_.begin(), launches_.end(), holds_it);
}

std::string KernelFilter::plan() const {
  std::string lines;
  for (const Pattern& pattern : names_.included)
    lines += fmt::format("{} {}\n", ring::plan::kInclude, pattern.text());
  for (const Pattern& pattern : names_.excluded)
    lines += fmt::format("{} {}\n", ring::plan::kExclude, pattern.text());
  for (const auto& [first, last] : launches_)
    lines += fmt::format("{} {} {}\n", ring::plan::kLaunches, first, last);
  return lines;
}

}  // namespace wavelens::record
