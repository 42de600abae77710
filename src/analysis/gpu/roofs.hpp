// What each kernel asked of its GPU's memory and arithmetic, beside the most that those can do.
#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "analysis/selection.hpp"
#include "format/gpu_counters.hpp"

namespace wavelens::analysis::roofs {

constexpr size_t kArithmeticCount = std::size(format::kArithmetics);

// Bytes, or operations of one kind.
struct Demand {
  double amount = 0;
  double peak = 0;  // in a second; 0 if unknown

  void add(double more, double its_peak) {
    amount += more;
    peak = std::max(peak, its_peak);
  }
  double least_seconds() const { return peak > 0 ? amount / peak : 0; }
  bool lacks_roof() const { return amount > 0 && peak <= 0; }
};

// Of the launches that have both bytes and operations.
struct Kernel {
  int64_t launches = 0;
  int64_t time = 0;
  Demand memory;
  Demand arithmetic[kArithmeticCount];
};

bool has_roofline(const model::Run& run);
// Which counters a run lacks for that, and how to get them.
std::string what_is_missing(const model::Run& run);
// By name.
std::map<model::StringId, Kernel> kernels_of(const Selection& selection);

}  // namespace wavelens::analysis::roofs
