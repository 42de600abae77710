#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "base/recent_map.hpp"
#include "record/gpu/work_writer.hpp"

namespace wavelens::record {

// The kernels that a process has lately run, by which PC samples find the call path of their launch.
class KernelRuns {
 public:
  struct Run {
    ring::GpuWork work{};
    KeptPath path = 0;  // with none, that of its call
    bool is_left_out = false;
  };
  struct Share {
    Run run;  // the first of those that have its path and queue
    double weight = 0;
  };
  using NameTest = std::function<bool(const GpuName&)>;

  explicit KernelRuns(const RunClock& clock) : clock_(clock) {}

  void add_call(uint64_t link, KeptPath path);
  void add_work(uint64_t link) { latest_work_ = std::max(latest_work_, link); }  // of any kind
  void add_run(const GpuName& name, const Run& run);

  // Whether the kernels that had begun by then have all been told of.
  bool is_complete_until(uint64_t ticks) const {
    return latest_work_ >= latest_call_ || latest_end_ >= ticks;
  }
  KeptPath path_of_call(uint64_t link) { return calls_.get(link); }  // 0 if it is not known
  // Empty unless the call is known to have launched one kernel.
  std::vector<Share> share_of(uint64_t link);
  // Of samples that were read at `ticks`, by the time that each launch had run shortly before. If none had,
  // the nearest gets them all.
  std::vector<Share> shares_near(uint64_t ticks, ring::DeviceKey device, const NameTest& is_wanted);

  // No samples that were read earlier will be asked about.
  void forget_before(uint64_t ticks);

 private:
  uint64_t ticks_in(int64_t ns) const;
  uint64_t end_of(const Run& run) const { return run.work.start_ticks + ticks_in(run.work.duration_ns); }
  Run with_path(Run run);

  const RunClock& clock_;
  RecentMap<KeptPath> calls_{size_t{1} << 18};
  RecentMap<Run> by_link_{size_t{1} << 16};
  std::map<std::pair<ring::DeviceKey, const GpuName*>, std::deque<Run>> by_name_;
  uint64_t latest_call_ = 0;
  uint64_t latest_work_ = 0;
  uint64_t latest_end_ = 0;
};

}  // namespace wavelens::record
