// Kernels and copies as rocprofv3, ROCm Systems Profiler and Omnitrace describe them.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/recent_map.hpp"
#include "import/amd/work_terms.hpp"
#include "import/perfetto/track_event.hpp"

namespace wavelens::importers::pftrace {

// One serves all the files of a run, so that a GPU has one number in all of them.
class GpuWork {
 public:
  explicit GpuWork(Trace& trace) : trace_(trace), kernel_values_(trace) {}

  // For the beginning of an API call.
  void describe_call(const TrackEvent& call, std::vector<Value>& values);
  // Sets the track, category, name and bytes.
  void describe_work(const TrackEvent& work, ProcessId process, std::string_view track_name, Span& span,
                     std::vector<Value>& values);
  // Numbers the GPUs and names their queues.
  void finish();

 private:
  static constexpr size_t kCallsKept = 1 << 18;

  const Annotation* find(const TrackEvent& event, std::string_view name) const;
  std::optional<int64_t> number(const TrackEvent& event, std::string_view name) const;
  int64_t first_told(const TrackEvent& event, std::initializer_list<std::string_view> names) const;
  void add_values(const TrackEvent& kernel, StringId name, std::vector<Value>& values);
  amd::Agent gpu_in(const TrackEvent& work, std::initializer_list<std::string_view> names);
  amd::Route route_of(const TrackEvent& copy);
  int64_t bytes_of(const TrackEvent& copy);
  TrackId queue(ProcessId process, amd::Agent agent, const std::string& name);

  Trace& trace_;
  amd::KernelValues kernel_values_;
  RecentMap<int64_t> bytes_by_flow_{kCallsKept};
  // By agent, and those count processors too. Their numbers as GPUs are -1 unless the trace tells them.
  std::map<int32_t, int32_t> devices_;
  std::map<std::tuple<ProcessId, int32_t, std::string>, TrackId> queues_;
};

}  // namespace wavelens::importers::pftrace
