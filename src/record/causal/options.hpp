// What the user asked of `wavelens causal`.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "base/pattern.hpp"

namespace wavelens::record {

// A delay comes with a sample, so the error at each hand-over between threads is up to one period.
constexpr double kCausalRateHz = 4000;

struct ScopeOptions {
  bool is_by_line = false;
  NameFilter functions;
  NameFilter modules;  // by path
  NameFilter files;    // likewise
};

struct CausalOptions {
  ScopeOptions scope;
  std::vector<uint32_t> speedups = {25, 50, 75};  // in percent, rising, without 0
  size_t most_places = 6;
  NameFilter points;
  bool is_end_to_end = false;  // even if there are progress points
  std::optional<uint32_t> runs;
  int64_t experiment_ns = 100 * kMillisecond;  // the least
};

}  // namespace wavelens::record
