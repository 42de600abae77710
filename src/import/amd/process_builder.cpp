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
  place_kernel(std::move(dispatch));
}

// One without times goes where other work of its GPU starts. Anywhere else it would make idle time.
void ProcessBuilder::place_kernel(Dispatch dispatch) {
  if (expects_pc_samples_)
    pc_samples_.add_dispatch(dispatch.id, dispatch.kernel.name,
                             tracks_.queue(dispatch.agent, dispatch.queue));
  if (dispatch.has_times) {
    note_work(dispatch.agent, dispatch.times);
    return add_kernel(dispatch);
  }
  ++untimed_;
  const auto latest = latest_starts_.find(dispatch.agent.device);
  if (latest == latest_starts_.end()) return unplaced_[dispatch.agent.device].push_back(std::move(dispatch));
  dispatch.times = {latest->second, latest->second};
  add_kernel(dispatch);
}

void ProcessBuilder::note_work(Agent agent, const Times& times) {
  backward_ += static_cast<uint64_t>(times.duration() < 0);
  some_time_ = latest_starts_[agent.device] = times.start;
  add_unplaced(agent.device, times.start);
}

void ProcessBuilder::add_unplaced(int32_t device, int64_t time) {
  const auto waiting = unplaced_.extract(device);
  if (waiting.empty()) return;
  for (Dispatch& dispatch : waiting.mapped()) {
    dispatch.times = {time, time};
    add_kernel(dispatch);
  }
}

void ProcessBuilder::add_kernel(Dispatch& dispatch) {
  values_.clear();
  kernel_values_.add(dispatch, values_);
  add_values(dispatch.counters);
  counted_gpus_.add_common_values(dispatch, trace_, values_);

  trace_.add_span({.track = tracks_.queue(dispatch.agent, dispatch.queue),
                   .start = dispatch.times.start,
                   .duration = dispatch.times.duration(),
                   .category = trace_.string(category::kKernel),
                   .name = dispatch.kernel.name,
                   .link_in = dispatch.correlation},
                  values_);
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
  some_time_ = call.times.start;
  const std::string_view kind = category_of(call);
  const StringId name = trace_.string(call.message.empty() ? call.operation : call.message);
  const bool nests = kind != category::kMark && kind != category::kRange && kind != category::kPause;
  values_ = std::move(call.arguments.values);
  const auto says_so = [&](const Value& value) {
    return trace_.text(value.name) == format::span_value::kSynchronizes;
  };
  if (kind == category::kGpuApi && is_synchronizing_call(call.operation) &&
      std::ranges::none_of(values_, says_so))
    values_.push_back({trace_.string(format::span_value::kSynchronizes), 1});
  add_values(call.counters);
  trace_.add_span({.track = kind == category::kPause ? tracks_.whole() : tracks_.thread(call.thread),
                   .start = call.times.start,
                   .duration = call.times.duration(),
                   .category = trace_.string(kind),
                   .name = name,
                   .bytes = std::max(call.arguments.bytes, kUntold),
                   .frame = nests ? trace_.frame_named(name) : 0,
                   .link_out = nests || call.is_cause ? call.correlation : 0,
                   .link_in = call.cause},
                  values_);
}

void ProcessBuilder::add(const Copy& copy) {
  if (is_dropped_) return;
  const Route route = route_of(copy);
  note_work(route.worker, copy.times);
  trace_.add_span({.track = tracks_.copies(route.worker),
                   .start = copy.times.start,
                   .duration = copy.times.duration(),
                   .category = trace_.string(copy.is_memset ? category::kMemset : category::kCopy),
                   .name = trace_.string(copy.is_memset ? copy.direction : route.direction),
                   .bytes = std::max(copy.bytes, kUntold),
                   .link_in = copy.correlation},
                  copy.values);
}

void ProcessBuilder::add(const MemoryChange& change) {
  if (is_dropped_) return;
  some_time_ = change.time;
  memory_changes_.push_back(change);
}

void ProcessBuilder::add(const PcSample& sample) {
  if (is_dropped_) return;
  some_time_ = sample.time;
  pc_samples_.add(sample);
}

void ProcessBuilder::add_reading(TrackId track, StringId counter, int64_t time, double value) {
  if (is_dropped_) return;
  some_time_ = time;
  has_memory_counter_ |= trace_.text(counter) == format::counter::kGpuAllocatedBytes;
  trace_.add_counter(track, counter, time, value);
}

void ProcessBuilder::release_held() {
  is_holding_ = false;
  for (Dispatch& dispatch : std::exchange(held_, {})) place_kernel(std::move(dispatch));
}

void ProcessBuilder::drop() {
  held_ = std::vector<Dispatch>();
  is_dropped_ = true;
}

void ProcessBuilder::finish() {
  while (!unplaced_.empty()) add_unplaced(unplaced_.begin()->first, some_time_.value_or(0));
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
