#pragma once

#include <map>

#include "format/gpu_counters.hpp"
#include "import/amd/records.hpp"

namespace wavelens::importers::amd {

// What the files tell of a process's GPUs, by which their counters are turned into the common ones.
class CountedGpus {
 public:
  void describe(Agent agent, std::string_view target, int64_t waves_per_unit);
  void describe_all(std::string_view target, int64_t waves_per_unit);
  // Those of the first GPU that has any also serve for the GPUs that have none.
  void set_peaks(Agent agent, format::CounterValues peaks) { peaks_[agent.device] = std::move(peaks); }

  // Appends those that the dispatch's counters suffice for, and do not name themselves.
  void add_common_values(Dispatch& dispatch, Trace& trace, std::vector<Value>& values) const;

 private:
  format::CountedGpu usual_;
  std::map<int32_t, format::CountedGpu> gpus_;
  std::map<int32_t, format::CounterValues> peaks_;
};

}  // namespace wavelens::importers::amd
