#include "import/amd/process_builder.hpp"

#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "import/amd/memory_changes.hpp"
#include "import/amd/words.hpp"

namespace wavelens::importers::amd {
namespace {

namespace category = format::category;

}  // namespace

ProcessBuilder::ProcessBuilder(Trace& trace, format::Process process, bool may_be_pass)
    : trace_(trace),
      id_(trace.add_process(std::move(process))),
      tracks_(trace, id_),
      pc_samples_(trace, id_, tracks_),
      kernel_values_(trace),
      is_holding_(may_be_pass) {}

void ProcessBuilder::add_values(Counters& counters) {
  const auto own_count = std::ssize(values_);
  for (const Counter& counter : counters.summed()) {
    const auto is_same = [&](const Value& value) { return value.name == counter.name; };
    if (std::none_of(values_.begin(), values_.begin() + own_count, is_same))
      values_.push_back(Value::real(counter.name, counter.value));
  }
}

void ProcessBuilder::add(Dispatch dispatch) {
  if (is_holding_) return held_.push_back(std::move(dispatch));
  add_kernel(dispatch);
}

void ProcessBuilder::add_kernel(Dispatch& dispatch) {
  // Without times, only the order is known.
  if (!dispatch.has_times) {
    const int64_t start = std::max(dispatch.times.start, latest_start_ + 1);
    dispatch.times = {start, start};
    ++untimed_;
  }
  latest_start_ = std::min(dispatch.times.start, Trace::kFurthestTime);
  backward_ += static_cast<uint64_t>(dispatch.times.duration() < 0);

  values_.clear();
  kernel_values_.add(dispatch, values_);
  add_values(dispatch.counters);

  const TrackId track = tracks_.queue(dispatch.agent, dispatch.queue);
  trace_.add_span({.track = track,
                   .start = dispatch.times.start,
                   .duration = dispatch.times.duration(),
                   .category = trace_.string(category::kKernel),
                   .name = dispatch.kernel.name,
                   .link_in = dispatch.correlation},
                  values_);
  if (expects_pc_samples_) pc_samples_.add_dispatch(dispatch.id, dispatch.kernel.name, track);
}

std::string_view ProcessBuilder::category_of(const Call& call) {
  auto known = categories_.find(call.domain);
  if (known == categories_.end())
    known = categories_.emplace(call.domain, category_of_domain(call.domain)).first;
  if (known->second == category::kGpuApi && is_collective_call(call.operation)) return category::kCollective;
  if (known->second != category::kRegion) return known->second;
  if (call.times.duration() == 0) return category::kMark;
  // One that any thread may end is of thread 0 in CSV.
  const bool is_range =
      call.thread == 0 || call.operation == "roctxProcessRangeA" || call.operation == "roctxRangeStartA";
  return is_range ? category::kRange : category::kRegion;
}

void ProcessBuilder::add(Call call) {
  if (is_dropped_) return;
  backward_ += static_cast<uint64_t>(call.times.duration() < 0);
  const std::string_view kind = category_of(call);
  const StringId name = trace_.string(call.message.empty() ? call.operation : call.message);
  const bool nests = kind != category::kMark && kind != category::kRange && kind != category::kPause;
  values_.clear();
  if (kind == category::kGpuApi && is_synchronizing_call(call.operation))
    values_.push_back({trace_.string(format::span_value::kSynchronizes), 1});
  add_values(call.counters);
  trace_.add_span({.track = kind == category::kPause ? tracks_.whole() : tracks_.thread(call.thread),
                   .start = call.times.start,
                   .duration = call.times.duration(),
                   .category = trace_.string(kind),
                   .name = name,
                   .frame = nests ? trace_.frame_named(name) : 0,
                   .link_out = nests ? call.correlation : 0},
                  values_);
}

void ProcessBuilder::add(const Copy& copy) {
  if (is_dropped_) return;
  backward_ += static_cast<uint64_t>(copy.times.duration() < 0);
  const Route route = route_of(copy);
  trace_.add_span({.track = tracks_.copies(route.worker),
                   .start = copy.times.start,
                   .duration = copy.times.duration(),
                   .category = trace_.string(copy.is_memset ? category::kMemset : category::kCopy),
                   .name = trace_.string(copy.is_memset ? copy.direction : route.direction),
                   .bytes = std::max(copy.bytes, kUntold),
                   .link_in = copy.correlation});
}

void ProcessBuilder::add(const MemoryChange& change) {
  if (!is_dropped_) memory_changes_.push_back(change);
}

void ProcessBuilder::add(const PcSample& sample) {
  if (!is_dropped_) pc_samples_.add(sample);
}

void ProcessBuilder::add_reading(TrackId track, StringId counter, int64_t time, double value) {
  if (is_dropped_) return;
  has_memory_counter_ |= trace_.text(counter) == format::counter::kGpuAllocatedBytes;
  trace_.add_counter(track, counter, time, value);
}

void ProcessBuilder::release_held() {
  is_holding_ = false;
  for (Dispatch& dispatch : std::exchange(held_, {})) add_kernel(dispatch);
}

void ProcessBuilder::drop() {
  held_ = std::vector<Dispatch>();
  is_dropped_ = true;
}

void ProcessBuilder::finish() {
  add_memory_changes(std::move(memory_changes_), !has_memory_counter_, tracks_, trace_);
  pc_samples_.finish();
  if (untimed_ != 0) {
    trace_.add_loss(
        "a kernel's times are not known, so its length shows as 0",
        "Open it together with a kernel trace or timestamps.csv, or give rocprof '--timestamp on'.",
        untimed_);
  }
  if (backward_ == 0) return;
  trace_.add_loss(
      "a kernel, copy or call ends before it starts, and was given no length",
      "If the file was edited, open the profiler's own. Otherwise a newer ROCm may mend its clocks.",
      backward_);
}

}  // namespace wavelens::importers::amd
