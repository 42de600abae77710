#include "record/attach.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/log.hpp"
#include "record/faults/snapshots.hpp"
#include "record/losses.hpp"
#include "record/monitor/monitors.hpp"
#include "record/outside/family_clock.hpp"
#include "record/outside/permission.hpp"
#include "record/proc.hpp"
#include "record/rate.hpp"
#include "record/recording.hpp"
#include "record/run_facts.hpp"

namespace wavelens::record {
namespace {

// While one lives, the signals that would end the recorder ask it to detach instead.
class DetachSignals {
 public:
  DetachSignals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGHUP}) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      if (signal != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&signals, signal);  // as under nohup
    }
    sigprocmask(SIG_BLOCK, &signals, &before_);
    pending_ = Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  }
  DetachSignals(const DetachSignals&) = delete;
  DetachSignals& operator=(const DetachSignals&) = delete;
  ~DetachSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  int fd() const { return pending_.get(); }
  bool has_come() const {
    signalfd_siginfo info{};
    return read(pending_.get(), &info, sizeof info) > 0;
  }

 private:
  sigset_t before_{};
  Fd pending_;
};

// Each thread that is watched takes descriptors, and a full disk must not end the recorder.
void prepare_for_long_run() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
}

std::vector<format::Fact> facts_of(const RecordOptions& options, const RunClock& clock,
                                   const std::vector<std::string>& command, bool has_perf) {
  namespace fact = format::fact;
  std::vector<format::Fact> facts = starting_facts(
      command, options, clock.start_unix_ns(), has_perf ? format::sampler::kPerf : format::sampler::kProc);
  // Those are of the recorder, and say nothing of the process.
  std::erase_if(facts, [](const format::Fact& row) {
    return row.key.starts_with(fact::kEnvironmentPrefix) || row.key == fact::kDirectory;
  });
  facts.push_back(
      {std::string(fact::kDirectory), read_link(fmt::format("/proc/{}/cwd", options.attach_pid))});
  facts.push_back({std::string(fact::kAttachedPid), std::to_string(options.attach_pid)});
  return facts;
}

bool has_gpu_driver(uint32_t pid) {
  const std::vector<CodeMapping> mappings = code_mappings(pid);
  return std::any_of(mappings.begin(), mappings.end(), [](const CodeMapping& mapping) {
    const std::string_view name = base_name(mapping.path);
    return name.starts_with("libcuda.") || name.starts_with("libhsa-runtime") ||
           name.starts_with("libze_loader") || name.starts_with("libOpenCL");
  });
}

void announce(const RecordOptions& options, const std::string& name) {
  const WindowOptions& windows = options.windows;
  const bool ends_by_itself = windows.duration_ns != 0 && windows.every_ns == 0 && !windows.starts_paused;
  tell(
      fmt::format("attached to {} (pid {}){}", name, options.attach_pid,
                  ends_by_itself ? "" : "; Ctrl-C detaches"),
      "GPU tracing needs a start under wavelens: `record --paused`, and later `wavelens control REC start`.");
}

}  // namespace

Recorded attach(const RecordOptions& asked) {
  RecordOptions options = asked;
  options.attach_pid = check_can_attach(asked.attach_pid);
  const PerfSupport perf = probe_perf();
  if (perf.mode == ring::PerfMode::kNone)
    tell("running threads will have no native stacks: " + perf.obstacle, perf.remedy);
  options = at_allowed_rate(options, perf);
  const std::string name = process_name(options.attach_pid);
  const bool uses_gpu = has_gpu_driver(options.attach_pid);

  prepare_for_long_run();
  std::optional<DetachSignals> signals(std::in_place);
  Listener listener;
  RunClock clock(best_tick_source());
  Recording recording(
      options, name, listener, clock,
      facts_of(options, clock, command_words(options.attach_pid), perf.mode != ring::PerfMode::kNone));
  Collector& collector = recording.collector();
  EventCounters counters(options.events, options.attach_pid);
  recording.begin(options.attach_pid);
  add_monitors(recording, std::move(counters));
  recording.add_chore(std::make_unique<FamilyClock>(recording));
  if (uses_gpu) recording.add_loss(losses::gpu_when_attached());
  // A snapshot needs only long enough for each running thread to be sampled.
  constexpr int64_t kGlanceNs = 300 * kMillisecond;
  const int64_t end_ns = options.catching.is_on ? monotonic_ns() + kGlanceNs : INT64_MAX;
  if (!options.catching.is_on) announce(options, name);
  while (!recording.has_ended() && collector.live_processes() != 0 && !signals->has_come() &&
         monotonic_ns() < end_ns) {
    recording.work_and_wait(signals->fd());
    int status = 0;
    if (const pid_t child = waitpid(-1, &status, WNOHANG); child > 0)
      collector.sealing().on_child_end(child, status);
  }

  if (options.catching.is_on) take_snapshot(collector, "snapshot of a running process");
  if (!recording.has_ended()) recording.end_early();
  signals.reset();  // sealing can be long, and is safe to interrupt
  collector.sealing().finish(true);
  return {recording.store().directory(), 0};
}

}  // namespace wavelens::record
