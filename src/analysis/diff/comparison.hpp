// Two sets of runs, side by side.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/diff/digest.hpp"

namespace wavelens::analysis::diff {

using Sides = std::array<std::vector<Digest>, 2>;  // by Side; neither is empty

struct Row {
  Name name;  // for a counter, the module is its kernel
  Change change;
};

struct PathChange {
  uint32_t parent = 0;
  uint32_t function = 0;
  Change own;
  Change inclusive;
};

// All lists but the paths have the largest change first.
struct Comparison {
  Change wall;
  Change total;  // of the metric
  std::vector<Name> function_names;
  std::vector<PathChange> paths;  // a parent comes before its children, and the first is the root
  std::vector<Row> functions;
  std::vector<Row> functions_inclusive;
  std::vector<Row> kernels;
  std::vector<Row> counters;
  std::vector<Row> regions;
  // The share of the metric that is in functions that both sides have, on the side where that is larger.
  double shared = 0;

  // "main → solve → dot"
  std::string path_text(uint32_t path) const;
};

Comparison compare(const Sides& sides);

// What keeps a comparison from meaning what it seems to, as whole sentences.
std::vector<std::string> doubts_about(const Sides& sides, const Comparison& comparison);

// Divides all but the wall time and the counters.
void divide(Digest& digest, double divisor);

}  // namespace wavelens::analysis::diff
