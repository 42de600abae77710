// What changes over the cycles of one dispatch.
#pragma once

#include "analysis/waves/wave_trace.hpp"

namespace wavelens::analysis::waves {

using Cycles = std::pair<int64_t, int64_t>;  // the first, and one past the last

// Each value holds from its time until the next. It is NaN where a formula has none.
struct Series {
  std::string name;
  std::string unit;
  std::vector<int64_t> times;
  std::vector<double> values;

  double at(int64_t time) const;                    // 0 before the first
  std::optional<double> mean(Cycles cycles) const;  // empty if it has no value there
  double most() const;
  // The means of equal parts, if it has more values than that.
  Series thinned(size_t most_values) const;
};

struct DispatchSeries {
  uint32_t dispatch = 0;
  Cycles cycles{INT64_MAX, INT64_MIN};  // of its selected waves
  std::vector<Series> states;           // how many traced waves are in each, in the order of State
  Series resident;                      // how many waves there are, traced or not
  std::vector<Series> kernels;          // the same for each kernel
};

// For each dispatch that has a selected wave.
std::vector<DispatchSeries> wave_series(const WaveTrace& trace, const Selection& selection);

// Each is the mean over the compute units that have it, of the count in a period.
std::vector<Series> counter_series(const WaveTrace& trace, const Selection& selection, uint32_t dispatch);

// Throws UsageError if it is no formula of those.
Series derived_series(const std::string& formula, const std::vector<Series>& counters);

// The times at which any of them changes.
std::vector<int64_t> times_of(const std::vector<const Series*>& all);

// At most that many, of nearly equal lengths.
std::vector<Cycles> parts_of(Cycles whole, size_t count);

}  // namespace wavelens::analysis::waves
