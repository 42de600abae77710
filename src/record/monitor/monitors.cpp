#include "record/monitor/monitors.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "format/mode_facts.hpp"
#include "record/machine.hpp"
#include "record/monitor/counter_log.hpp"
#include "record/monitor/device_monitor.hpp"
#include "record/monitor/host_readings.hpp"
#include "record/monitor/process_readings.hpp"

namespace wavelens::record {
namespace {

using Use = CounterLog::Use;

constexpr int64_t kShortestInterval = 100 * kMillisecond;
constexpr int64_t kLongestInterval = kSecond;
constexpr int64_t kIntervalsPerAge = 20;
constexpr int64_t kRestPerCost = 200;  // however many threads and devices there are to read
constexpr int64_t kWriteInterval = 850 * kMillisecond;
// A command that ends sooner has no counters, and is spared their cost.
constexpr int64_t kFirstDelay = 20 * kMillisecond;

class Monitor : public Chore {
 public:
  Monitor(Recording& recording, EventCounters events)
      : recording_(recording),
        start_{recording.clock().start_monotonic_ns(), recording.clock().points().front().ticks},
        previous_(start_),
        events_(std::move(events)),
        next_ns_(start_.ns + (is_attached() ? 0 : kFirstDelay)),
        written_ns_(start_.ns) {
    builder_.batch().facts = events_.starting_facts();
    builder_.batch().losses = events_.losses();
  }

  int64_t attend(int64_t now_ns) override {
    note_gaps();
    if (now_ns < next_ns_ && is_recording() == was_recording_) return next_ns_;
    const int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    has_begun_ = recording_.options().has_counters;
    if (!host_ && has_begun_ && recording_.reads_machine()) begin_host();
    read_all(is_recording() == was_recording_ ? Use::kStore : Use::kStoreAll);
    const int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    const int64_t interval_ns =
        std::clamp((now_ns - start_.ns) / kIntervalsPerAge, kShortestInterval, kLongestInterval);
    // One slow reading alone was only cold.
    next_ns_ = now_ns + std::max(interval_ns, kRestPerCost * std::min(cost_ns, last_cost_ns_));
    last_cost_ns_ = cost_ns;
    if (now_ns - written_ns_ >= kWriteInterval) write();
    return next_ns_;
  }

  void conclude() override {
    note_gaps();
    read_all(Use::kStoreAll);
    for (format::Fact& fact : events_.ending_facts()) builder_.batch().facts.push_back(std::move(fact));
    write();
  }

  void read_last(uint32_t pid) {
    const auto& processes = recording_.collector().processes();
    if (const auto found = processes.find(pid); found != processes.end())
      read_process(found->second->batch(), was_recording_ ? Use::kStoreAll : Use::kSkip);
  }

 private:
  struct Watched {
    ProcessReader reader;
    CounterLog log;
    uint64_t start_time;
    uint32_t exec_count;
  };

  Moment now() const { return {monotonic_ns(), recording_.clock().ticks()}; }
  bool is_attached() const { return recording_.options().attach_pid != 0; }
  bool is_recording() const { return recording_.collector().is_any_started(); }

  // A process that is not stopped can have been paused only by itself. One that is may have been by us.
  void note_gaps() {
    if (has_paused_itself_ || !recording_.options().windows.region.empty()) return;
    const auto note = [&](bool& is_noted, std::string_view key) {
      if (!std::exchange(is_noted, true)) builder_.batch().facts.push_back({std::string(key), "1"});
    };
    if (recording_.collector().has_gaps()) note(has_gaps_, format::fact::kHasGaps);
    for (const auto& [pid, process] : recording_.collector().processes()) {
      if (!process->was_paused()) continue;
      note(has_gaps_, format::fact::kHasGaps);
      if (!process->is_stopped()) note(has_paused_itself_, format::fact::kPausedItself);
    }
  }

  void begin_host() {
    host_.emplace();
    host_log_.add(host_->read(), now(), Use::kSkip, host_track_, builder_);
    is_host_fresh_ = true;
  }

  // What has happened since the last reading is recorded only if the recording was on.
  void read_all(Use wanted) {
    const Use use = was_recording_ ? wanted : Use::kSkip;
    if (host_ && !std::exchange(is_host_fresh_, false))
      host_log_.add(host_->read(), now(), use, host_track_, builder_);
    event_log_.add(events_.read(), now(), use, command_track_, builder_);
    const auto& processes = recording_.collector().processes();
    std::erase_if(watched_, [&](const auto& entry) { return !processes.contains(entry.first); });
    for (const auto& [pid, process] : processes) read_process(process->batch(), use);
    previous_ = now();
    was_recording_ = is_recording();
  }

  void read_process(ProcessBatch& batch, Use use) {
    if (!has_begun_) return;  // counters are off, or have not begun
    const format::Process& process = batch.identity;
    auto found = watched_.find(process.pid);
    if (found == watched_.end() || found->second.start_time != process.start_time) {
      found = watched_
                  .insert_or_assign(process.pid, Watched{ProcessReader(process.pid), CounterLog(previous_),
                                                         process.start_time, process.exec_count})
                  .first;
      if (is_attached() && process.start_time <= start_time_)
        use = Use::kSkip;  // its past is not ours to record
    }
    Watched& watched = found->second;
    if (std::exchange(watched.exec_count, process.exec_count) != process.exec_count) watched.log.restart();
    watched.log.add(watched.reader.read(), now(), use,
                    {format::kProcessTrackKey, format::TrackKind::kProcess, process.name}, batch.builder);
  }

  void write() {
    written_ns_ = monotonic_ns();
    format::Batch batch = builder_.take();
    batch.clock = recording_.clock().points();
    recording_.store().write_own(std::move(batch));
  }

  Recording& recording_;
  Moment start_;
  Moment previous_;
  uint64_t start_time_ =
      static_cast<uint64_t>(static_cast<double>(clock_ns(CLOCK_BOOTTIME)) / proc_tick_ns());
  bool was_recording_ = is_recording();
  bool has_begun_ = false;
  bool has_gaps_ = false;
  bool has_paused_itself_ = false;

  format::BatchBuilder builder_;
  format::Track host_track_{0, format::TrackKind::kHost, host_name()};
  std::optional<HostReader> host_;
  bool is_host_fresh_ = false;
  CounterLog host_log_{start_};
  format::Track command_track_{1, format::TrackKind::kCommand, "all processes"};
  EventCounters events_;
  CounterLog event_log_{start_};
  std::map<uint32_t, Watched> watched_;  // by pid

  int64_t next_ns_;
  int64_t written_ns_;
  int64_t last_cost_ns_ = 0;
};

}  // namespace

LastReading add_monitors(Recording& recording, EventCounters events) {
  const RecordOptions& options = recording.options();
  if (options.keep_last_ns != 0)
    recording.store().keep_last(options.keep_last_ns, recording.clock().start_monotonic_ns());
  if (!options.windows.region.empty()) {
    format::Batch note;
    note.facts = {{std::string(format::fact::kOnlyRegion), options.windows.region}};
    recording.store().write_own(std::move(note));
  }
  auto monitor = std::make_unique<Monitor>(recording, std::move(events));
  LastReading read_last = [added = monitor.get()](uint32_t pid) { added->read_last(pid); };
  recording.add_chore(std::move(monitor));
  if (options.has_counters && options.gpu != ring::GpuMode::kOff)
    recording.add_chore(make_device_monitor(recording));
  return read_last;
}

}  // namespace wavelens::record
