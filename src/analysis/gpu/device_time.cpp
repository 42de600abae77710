#include "analysis/gpu/device_time.hpp"

#include <algorithm>

#include "analysis/gpu/launches.hpp"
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
    length_ += std::max<int64_t>(next.end - std::max(next.start, end_), 0);
    end_ = std::max(end_, next.end);
  }
  int64_t length() const { return length_; }
  int64_t end() const { return end_; }

 private:
  int64_t length_ = 0;
  int64_t end_ = INT64_MIN;
};

// So that no difference of two overflows, whatever a file says.
int64_t bounded(int64_t time) {
  constexpr int64_t kLargest = INT64_MAX / 4;
  return std::clamp(time, -kLargest, kLargest);
}

int64_t end_of(const model::Span& span) {
  return bounded(bounded(span.ts) + bounded(std::max<int64_t>(span.duration, 0)));
}

Work work_of(const model::Run& run, const model::Span& span, const SpanValues& values,
             LaunchFinder& launches) {
  Work work{{bounded(span.ts), end_of(span)}, 0, 0, model::kNoTrack, model::kNoTrack, 0, Use::kCopy};
  if (run.strings[span.category] == format::category::kKernel)
    work.use = values.find(format::span_value::kCommunication) ? Use::kCommunication : Use::kCompute;
  const std::optional<Launch> launch = launches.find(span);
  if (!launch) return work;
  // A migration's call is the allocation, which did not start it.
  if (values.find(format::span_value::kMigration)) return work;
  work.launched = end_of(launch->call);
  work.thread = launch->call.track;
  if (launch->handoff) {
    work.handed_off = bounded(launch->handoff->ts);
    work.handing_thread = launch->handoff->track;
    work.handoff = launch->handoff->stack;
  }
  return work;
}

void add_idle(DeviceTime& device, Interval idle, const Work& next) {
  device.idle += idle.end - idle.start;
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

void divide(DeviceTime& device, std::vector<Work>& work) {
  std::sort(work.begin(), work.end(),
            [](const Work& a, const Work& b) { return a.time.start < b.time.start; });
  Cover any;
  Cover kernels;
  Cover by_use[3];
  for (const Work& each : work) {
    if (&each != work.data() && each.time.start > any.end())
      add_idle(device, {any.end(), each.time.start}, each);
    any.add(each.time);
    if (each.use != Use::kCopy) kernels.add(each.time);
    by_use[static_cast<size_t>(each.use)].add(each.time);
  }
  device.extent = {work.front().time.start, any.end()};
  device.compute = by_use[static_cast<size_t>(Use::kCompute)].length();
  device.communication = kernels.length() - device.compute;
  device.copy = any.length() - kernels.length();
  device.all_communication = by_use[static_cast<size_t>(Use::kCommunication)].length();
  device.all_copy = by_use[static_cast<size_t>(Use::kCopy)].length();
}

// The longest, as a process may not have said which model it is.
std::string name_of_device(const model::Run& run, const DeviceTime& device) {
  std::string name = "GPU " + std::to_string(device.device);
  for (model::TrackId id = 0; id < run.tracks.size(); ++id) {
    const model::Track& track = run.tracks[id];
    if (track.kind == model::TrackKind::kDevice && track.device == device.device &&
        run.process_of(id).host == device.host && track.name.size() > name.size())
      name = track.name;
  }
  return name;
}

}  // namespace

std::vector<DeviceTime> device_times(const Selection& selection) {
  const model::Run& run = selection.run();
  std::map<std::pair<std::string, int32_t>, std::vector<Work>> by_device;
  std::vector<std::vector<Work>*> by_track(run.tracks.size());
  LaunchFinder launches(run);
  Selection(run, {.time = selection.filter().time})
      .for_each_gpu_work([&](const model::Span& span, const SpanValues& values) {
        std::vector<Work>*& work = by_track[span.track];
        if (work == nullptr)
          work = &by_device[{run.process_of(span.track).host, run.tracks[span.track].device}];
        work->push_back(work_of(run, span, values, launches));
      });

  std::vector<DeviceTime> devices;
  for (auto& [identity, work] : by_device) {
    DeviceTime& device = devices.emplace_back(DeviceTime{identity.first, identity.second});
    device.name = name_of_device(run, device);
    divide(device, work);
    work = std::vector<Work>();
  }
  return devices;
}

}  // namespace wavelens::analysis
