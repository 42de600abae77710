#include "analysis/gpu/device_time.hpp"

#include <algorithm>
#include <deque>

#include "analysis/gpu/launches.hpp"
#include "analysis/gpu/pauses.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {
namespace {

enum class Use : uint8_t { kCompute, kCommunication, kCopy };

// There may be tens of millions.
struct Work {
  Interval time;
  int64_t launched;  // when its call returned
  int64_t handed_off;
  model::TrackId thread;
  model::TrackId handing_thread;
  model::StackId handoff;
  Use use;
};

// The length of the union of intervals, which come in order of their starts.
class Cover {
 public:
  void add(const Interval& next) {
    length_ += Interval{std::max(next.start, end_), next.end}.length();
    end_ = std::max(end_, next.end);
  }
  int64_t length() const { return length_; }

 private:
  int64_t length_ = 0;
  int64_t end_ = INT64_MIN;
};

// All work in a window, and of the rest only what bounds the gaps at its edges.
struct DeviceWork {
  std::deque<Work> inside;
  std::optional<Work> before;
  std::optional<Work> after;
  std::set<uint32_t> processes;

  void add(const Work& work, const Interval& window) {
    if (work.time.end < window.start) {
      if (!before || work.time.end > before->time.end) before = work;
    } else if (work.time.start >= window.end) {
      if (!after || work.time.start < after->time.start) after = work;
    } else {
      inside.push_back(work);
    }
  }

  std::deque<Work> take_in_order() {
    if (before) inside.push_back(*before);
    if (after) inside.push_back(*after);
    std::sort(inside.begin(), inside.end(),
              [](const Work& a, const Work& b) { return a.time.start < b.time.start; });
    return std::move(inside);
  }
};

Work work_of(const model::Run& run, const model::Span& span, const SpanValues& values,
             LaunchFinder& launches) {
  Work work{interval_of(span), 0, 0, model::kNoTrack, model::kNoTrack, 0, Use::kCopy};
  if (run.strings[span.category] == format::category::kKernel)
    work.use = values.find(format::span_value::kCommunication) ? Use::kCommunication : Use::kCompute;
  const std::optional<Launch> launch = launches.find(span);
  if (!launch) return work;
  // A migration's call is the allocation, which did not start it.
  if (values.find(format::span_value::kMigration)) return work;
  work.launched = interval_of(launch->call).end;
  work.thread = launch->call.track;
  if (launch->handoff) {
    work.handed_off = bounded_time(launch->handoff->ts);
    work.handing_thread = launch->handoff->track;
    work.handoff = launch->handoff->stack;
  }
  return work;
}

void add_idle(DeviceTime& device, Interval idle, const Work& next) {
  if (idle.length() == 0) return;
  device.idle += idle.length();
  if (next.thread == model::kNoTrack) return;
  const auto blame = [&](model::TrackId thread, int64_t until, model::StackId handoff) {
    until = std::min(until, idle.end);
    if (thread == model::kNoTrack || until <= idle.start) return;
    device.idle_by_thread[thread].push_back({{idle.start, until}, handoff});
    device.idle_before_launch += until - std::exchange(idle.start, until);
  };
  blame(next.handing_thread, next.handed_off, 0);
  blame(next.thread, next.launched, next.handoff);
  device.idle_after_launch += idle.end - idle.start;
}

void add_gap(DeviceTime& device, Interval gap, const Work& next, const std::vector<Interval>& pauses) {
  if (gap.length() == 0) return;
  auto pause = std::partition_point(pauses.begin(), pauses.end(),
                                    [&](const Interval& each) { return each.end <= gap.start; });
  for (; pause != pauses.end() && pause->start < gap.end; ++pause) {
    add_idle(device, {gap.start, pause->start}, next);
    device.unrecorded += pause->within(gap).length();
    gap.start = pause->end;
  }
  add_idle(device, gap, next);
}

void divide(DeviceTime& device, const std::deque<Work>& work, const Interval& window,
            const std::vector<Interval>& pauses) {
  Cover any;
  Cover kernels;
  Cover by_use[3];
  int64_t busy_until = work.front().time.start;
  for (const Work& each : work) {
    add_gap(device, Interval{busy_until, each.time.start}.within(window), each, pauses);
    busy_until = std::max(busy_until, each.time.end);
    const Interval part = each.time.within(window);
    any.add(part);
    if (each.use != Use::kCopy) kernels.add(part);
    by_use[static_cast<size_t>(each.use)].add(part);
  }
  device.extent = Interval{work.front().time.start, busy_until}.within(window);
  device.compute = by_use[static_cast<size_t>(Use::kCompute)].length();
  device.communication = kernels.length() - device.compute;
  device.copy = any.length() - kernels.length();
  device.all_communication = by_use[static_cast<size_t>(Use::kCommunication)].length();
  device.all_copy = by_use[static_cast<size_t>(Use::kCopy)].length();
}

// Other tools' files may not name the machine. Two ranks' "GPU 0" are then not known to be the same one.
std::string host_of(const model::Run& run, model::TrackId track) {
  const format::Process& process = run.process_of(track);
  if (!run.is_imported() || !process.host.empty() || run.processes.size() == 1) return process.host;
  return process.rank >= 0 ? "rank " + std::to_string(process.rank)
                           : "process " + std::to_string(run.tracks[track].process + 1);
}

// The longest, as a process may not have said which model it is.
std::string name_of_device(const model::Run& run, const DeviceTime& device) {
  std::string name = "GPU " + std::to_string(device.device);
  for (model::TrackId id = 0; id < run.tracks.size(); ++id) {
    const model::Track& track = run.tracks[id];
    if (track.kind == model::TrackKind::kDevice && track.device == device.device &&
        host_of(run, id) == device.host && track.name.size() > name.size())
      name = track.name;
  }
  return name;
}

}  // namespace

std::vector<DeviceTime> device_times(const Selection& selection) {
  const model::Run& run = selection.run();
  const model::TimeRange time = selection.filter().time;
  const Interval window{bounded_time(time.low), bounded_time(time.high) + 1};
  std::map<std::pair<std::string, int32_t>, DeviceWork> by_device;
  std::vector<DeviceWork*> by_track(run.tracks.size());
  LaunchFinder launches(run);
  Selection(run, {}).for_each_gpu_work([&](const model::Span& span, const SpanValues& values) {
    DeviceWork*& work = by_track[span.track];
    if (work == nullptr) {
      work = &by_device[{host_of(run, span.track), run.tracks[span.track].device}];
      work->processes.insert(run.tracks[span.track].process);
    }
    work->add(work_of(run, span, values, launches), window);
  });

  const Pauses pauses(run);
  std::vector<DeviceTime> devices;
  for (auto& [identity, work] : by_device) {
    if (work.inside.empty() && !(work.before && work.after)) continue;
    DeviceTime& device = devices.emplace_back(DeviceTime{identity.first, identity.second});
    device.name = name_of_device(run, device);
    divide(device, work.take_in_order(), window, pauses.of(work.processes));
  }
  return devices;
}

}  // namespace wavelens::analysis
