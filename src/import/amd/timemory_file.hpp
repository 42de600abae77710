// The JSON in which ROCm Systems Profiler, by way of timemory, writes the call graph of a metric.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "import/syntax/json.hpp"

namespace wavelens::importers::amd {

struct TimemoryNode {
  std::string name;
  int64_t depth = 0;
  int64_t thread = 0;           // timemory's own number for it
  std::optional<double> value;  // with that of the nodes below; empty unless it is one number
  int64_t laps = 0;
};

// A file has each call graph as a list, as a tree, or as both. Either is kept with parents before children.
struct TimemoryRank {
  int64_t rank = -1;
  int64_t pid = 0;
  std::vector<TimemoryNode> list;
  std::vector<TimemoryNode> tree;
  bool is_tree_whole = false;

  const std::vector<TimemoryNode>& nodes() const { return is_tree_whole || list.empty() ? tree : list; }
};

struct TimemoryMetric {
  std::string name;
  std::string unit;
  double unit_value = 1;  // for sizes, the bytes in the unit
  bool has_ranks = false;
  std::deque<TimemoryRank> ranks;
};

// Adds the file's metrics. Throws Damage, and what came before it stays.
void read_timemory(const Input& input, std::deque<TimemoryMetric>& metrics);

}  // namespace wavelens::importers::amd
