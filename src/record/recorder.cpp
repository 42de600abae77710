#include "record/recorder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/program_kind.hpp"
#include "base/silence.hpp"
#include "base/text.hpp"
#include "record/causal/study.hpp"
#include "record/environment.hpp"
#include "record/events/event_sampling.hpp"
#include "record/faults/dump_files.hpp"
#include "record/faults/snapshots.hpp"
#include "record/job/role.hpp"
#include "record/losses.hpp"
#include "record/machine.hpp"
#include "record/monitor/monitors.hpp"
#include "record/outside/task_files.hpp"
#include "record/program.hpp"
#include "record/rate.hpp"
#include "record/recording.hpp"
#include "record/windows.hpp"

namespace wavelens::record {
namespace {

// How long the end of the command is put off for processes that it left running.
constexpr int64_t kGraceNs = 3 * kSecond;

bool has_room_for_ring() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
         limit.rlim_cur >= ring::kHeaderBytes + ring::kSmallestRingBytes;
}

uint8_t catching_bits(const CatchOptions& options) {
  return (options.is_on ? ring::kCatchesFaults : 0) | (options.is_precise ? ring::kIsPrecise : 0) |
         (options.dumps != CatchOptions::Dumps::kNone ? ring::kDumpsWaves : 0);
}

class Recorder {
 public:
  explicit Recorder(const RecordOptions& options)
      : file_(find_command(options.command.at(0))),
        kind_(program_kind(AT_FDCWD, file_.c_str())),
        perf_(probe_perf()),
        options_(at_allowed_rate(options, perf_)),
        clock_(best_tick_source()),
        environment_(environment()),
        recording_(options_, file_, listener_, clock_, facts()) {}

  Recorded run() {
    add_event_topic(collector_.topics());
    EventCounters counters(options_.events, 0);  // the command inherits them
    if (options_.study != nullptr) options_.study->prepare_run(recording_, listener_.path());
    if (options_.catching.is_on) prepare_to_catch();
    program_.start(file_, options_.command, environment_);
    recording_.begin(program_.pid());
    read_last_ = add_monitors(recording_, std::move(counters));
    collect_until([&] { return program_.has_ended(); });
    wait_briefly_for_survivors();
    recording_.flush();
    if (options_.study != nullptr) options_.study->end_run(program_.end());
    const bool has_live_processes = collector_.live_processes() != 0;
    const bool is_left_running = has_live_processes && !program_.was_interrupted();
    if (!is_left_running) collector_.abandon_all();
    store_.close(last_batch(has_live_processes || (recording_.has_ended() && program_.has_survivors())
                                ? monotonic_ns()
                                : program_.end().monotonic_ns));

    program_.release_signals();  // sealing can be long, and is safe to interrupt
    const JobMember* member = recording_.member();
    const bool is_first_to_fail =
        options_.catching.is_on && member != nullptr && has_own_fault() && member->is_first_to("fail");
    const bool is_ours_to_sum_up = collector_.sealing().finish(true);
    if (is_left_running) go_on_in_background();
    return {store_.directory(),
            program_.end().wait_status,
            is_ours_to_sum_up,
            member != nullptr ? member->member_count() : 1,
            program_.end().was_told_to_stop,
            is_first_to_fail};
  }

 private:
  void prepare_to_catch() {
    auto snapshots = std::make_unique<Snapshots>(recording_);
    snapshots_ = snapshots.get();
    recording_.add_chore(std::move(snapshots));
    program_.keep_sigquit([this] { snapshots_->ask(); });
    add_gpu_variables(options_.catching, store_.directory(), environment_);
  }

  bool has_own_fault() const { return program_.end().wait_status != 0 && !program_.end().was_told_to_stop; }

  std::vector<std::string> environment() const {
    if (kind_ == ProgramKind::kForeign || kind_ == ProgramKind::kPrivileged) return own_environment();
    return injected_environment(session_for(options_, listener_, clock_, perf_.mode), listener_.path(),
                                gpu_plan(options_.gpu_detail, options_.kernels));
  }

  std::vector<format::Fact> facts() const {
    return starting_facts(options_.command, options_, clock_.start_unix_ns(), perf_.runtime_sampler());
  }

  template <class Condition>
  void collect_until(Condition is_done) {
    while (true) {
      program_.attend(read_last_, [&](pid_t pid, int status) {
        return collector_.sealing().on_child_end(pid, status) ||
               (snapshots_ != nullptr && snapshots_->on_child_end(pid));
      });
      if (is_done()) return;
      recording_.work_and_wait(program_.signal_fd());
    }
  }

  void wait_briefly_for_survivors() {
    const int64_t deadline = monotonic_ns() + kGraceNs;
    collect_until([&] {
      return !program_.has_survivors() || program_.was_interrupted() || monotonic_ns() >= deadline;
    });
  }

  format::Batch last_batch(int64_t end_ns) const {
    format::Batch batch;
    const ProgramEnd& end = program_.end();
    batch.facts = ending_facts(end);
    batch.facts.push_back(recording_.wall_time_until(end_ns));
    if (collector_.sampled_cpu_ns() == 0 && !has_room_for_ring())
      batch.losses.push_back(losses::no_room_for_ring());
    if (kind_ == ProgramKind::kPrivileged)
      batch.losses.push_back(losses::of_mishap(ring::Mishap::kPrivilegedChild, 1));
    if (options_.has_waiting && !has_task_clocks()) batch.losses.push_back(losses::no_task_clocks());
    const int64_t counted_ns = end.user_ns + end.system_ns;
    const int64_t missing_ns = counted_ns - collector_.sampled_cpu_ns();
    if (!collector_.has_gaps() && missing_ns > std::max(50 * kMillisecond, counted_ns * 3 / 100)) {
      batch.losses.push_back(losses::unsampled_time(missing_ns));
    }
    return batch;
  }

  // The caller gets the command's status when it would have alone, and a daemon is still recorded whole.
  void go_on_in_background() {
    const pid_t child = fork();
    if (child < 0) return collector_.abandon_all();
    if (child > 0) {
      listener_.disown();
      return tell(fmt::format("recording goes on in the background for {} that the command left running",
                              counted(collector_.live_processes(), "process", "processes")),
                  fmt::format("It ends when they do, or with: kill {}", child));
    }
    program_.hold_signals();
    setsid();
    let_go_of_inherited_files();
    collect_until([&] {
      return collector_.live_processes() == 0 || program_.was_interrupted() ||
             !is_directory(store_.directory());
    });
    recording_.flush();
    collector_.abandon_all();
    format::Batch last;
    last.facts = {recording_.wall_time_until(monotonic_ns())};
    store_.close(std::move(last));
    collector_.sealing().finish(false);
    unlink(listener_.path().c_str());
    _exit(0);
  }

  std::string file_;
  ProgramKind kind_;
  PerfSupport perf_;
  const RecordOptions options_;
  Program program_;
  Listener listener_;
  RunClock clock_;
  std::vector<std::string> environment_;
  Recording recording_;
  LastReading read_last_;
  Snapshots* snapshots_ = nullptr;  // under `wavelens catch`
  Store& store_ = recording_.store();
  Collector& collector_ = recording_.collector();
};

}  // namespace

ring::Session session_for(const RecordOptions& options, const Listener& listener, const RunClock& clock,
                          ring::PerfMode perf_mode) {
  const WindowOptions& windows = options.windows;
  // A debugger would take our SIGTRAP for its own.
  if (options.catching.dumps == CatchOptions::Dumps::kOfHangs && perf_mode == ring::PerfMode::kSigtrap)
    perf_mode = ring::PerfMode::kAsync;
  ring::Session session{.token = listener.token(),
                        .period_ns = period_ns_at(options.rate_hz),
                        .ticks_per_ms = static_cast<uint32_t>(kMillisecond / clock.ns_per_tick()),
                        .layout = ring::Session::kLayout,
                        .tick_source = clock.source(),
                        .perf_mode = perf_mode,
                        .avoids_find_object = is_avoided("find-object"),
                        .pauses = first_pauses(windows),
                        .has_python = options.has_python,
                        .has_mpi = options.has_mpi,
                        .has_openmp = options.has_openmp,
                        .has_waiting = options.has_waiting,
                        .has_locks = options.has_locks,
                        .has_io = options.has_io,
                        .has_trace = options.trace.is_on(),
                        .has_causal = options.study != nullptr,
                        .heap = options.heap,
                        .gpu = options.gpu,
                        .gpu_detail = options.gpu_detail.kind,
                        .numbers_launches = options.kernels.numbers_launches(),
                        .catching = catching_bits(options.catching),
                        .heap_interval_bytes = options.heap_interval_bytes,
                        .region = format::hash_bytes(windows.region.data(), windows.region.size())};
  fill_event_specs(options.events, session.events);
  return session;
}

Recorded record(const RecordOptions& options) {
  if (is_left_out(options)) become(options.command);
  std::optional<Silence> silence(std::in_place, leaves_notices_to_another(options));
  Recorder recorder(options);
  silence.reset();
  return recorder.run();
}

}  // namespace wavelens::record
