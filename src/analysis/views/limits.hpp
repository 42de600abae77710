#pragma once

#include <cstdint>
#include <vector>

#include "model/numbers.hpp"

namespace wavelens::analysis {

// How much of a view to make. The heaviest rows are the ones that stay.
struct Limits {
  size_t rows = SIZE_MAX;
  size_t depth = SIZE_MAX;  // levels of a tree
  double min_percent = 0;

  bool operator==(const Limits&) const = default;

  bool admits(int64_t value, int64_t total) const {
    return min_percent == 0 || 100 * static_cast<double>(value) >= min_percent * static_cast<double>(total);
  }
};

struct LeftOut {
  int64_t rows = 0;   // of a tree, the branches that were cut off
  int64_t value = 0;  // the exclusive value of a list's rows; 0 for a tree
};

// Cuts a list that is in falling order of `rank`.
template <class Row, class Rank, class Exclusive>
LeftOut apply_limits(std::vector<Row>& rows, const Limits& limits, int64_t total, Rank rank,
                     Exclusive exclusive) {
  size_t kept = 0;
  while (kept < std::min(rows.size(), limits.rows) && limits.admits(rank(rows[kept]), total)) ++kept;
  LeftOut left_out{static_cast<int64_t>(rows.size() - kept)};
  for (size_t i = kept; i < rows.size(); ++i) model::add_to(left_out.value, exclusive(rows[i]));
  rows.resize(kept);
  return left_out;
}

}  // namespace wavelens::analysis
