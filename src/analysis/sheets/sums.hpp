// Several metrics side by side, for each call path or thread.
#pragma once

#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "analysis/selection.hpp"
#include "analysis/sheets/path_table.hpp"

namespace wavelens::analysis {

// In the order in which the metrics were named. One that the run lacks is 0.
struct Sums {
  std::array<int64_t, 4> values{};
  int64_t samples = 0;  // of the first

  int64_t operator[](size_t metric) const { return values[metric]; }
  void add(const Sums& other);
};

using MetricNames = std::vector<std::string_view>;

std::map<PathId, Sums> sums_by_path(const Selection& selection, const MetricNames& metrics, PathTable& paths);
std::map<model::TrackId, Sums> sums_by_track(const Selection& selection, const MetricNames& metrics);

template <class Key>
Sums total_of(const std::map<Key, Sums>& sums) {
  Sums total;
  for (const auto& [key, one] : sums) total.add(one);
  return total;
}

}  // namespace wavelens::analysis
