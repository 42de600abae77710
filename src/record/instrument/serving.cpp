#include "record/instrument/serving.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/silence.hpp"
#include "format/instrument.hpp"
#include "record/environment.hpp"
#include "record/events/event_sampling.hpp"
#include "record/installation.hpp"
#include "record/instrument/door.hpp"
#include "record/job/role.hpp"
#include "record/monitor/monitors.hpp"
#include "record/outside/family.hpp"
#include "record/proc.hpp"
#include "record/rate.hpp"
#include "record/recorder.hpp"
#include "record/recording.hpp"
#include "record/run_facts.hpp"

namespace wavelens::record {
namespace {

constexpr int64_t kAnnouncingTime = 200 * kMillisecond;  // from a fork until the child has surely run
constexpr int kEndingSignals[] = {SIGINT, SIGTERM, SIGHUP};

// A scheduler signals every process of a job, and the recorder must outlast the program. So it goes by these
// only once that has ended.
void take_over_signals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : kEndingSignals) sigaddset(&held, signal);
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM, SIGQUIT, SIGPWR})
    std::signal(signal, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_SETMASK, &held, nullptr);
}

bool was_told_to_end() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(kEndingSignals, [&](int signal) { return sigismember(&pending, signal) == 1; });
}

void allow_most_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

void send_answer(Fd& answer, const std::vector<std::string>& words) {
  [[maybe_unused]] const int has_ended_already = write_all(answer.get(), command_bytes(words) + '\0');
  answer = Fd();
}

class Server {
 public:
  Server(const RecordOptions& options, PerfSupport perf, const std::string& file)
      : perf_(std::move(perf)),
        options_(options),
        start_time_(process_status(pid()).value_or(ProcessStatus{}).start_time),
        clock_(best_tick_source()),
        door_(listener_, pid()),
        answer_(answer()),
        recording_(
            options_, file, listener_, clock_,
            starting_facts(options_.command, options_, clock_.start_unix_ns(), perf_.runtime_sampler())) {}

  void begin(Fd& answer) {
    add_event_topic(collector_.topics());
    EventCounters counters(options_.events, pid());
    recording_.begin(pid());
    read_last_ = add_monitors(recording_, std::move(counters));
    send_answer(answer, answer_);
    let_go_of_inherited_files();
  }

  void run() {
    while (!door_.exit_code() && is_running()) work();
    int64_t end_ns = monotonic_ns();
    if (door_.exit_code()) read_last_(pid());
    if (has_survivors()) {
      door_.open();
      end_ns = follow_survivors();
    }
    recording_.flush();
    collector_.abandon_all();
    format::Batch last;
    last.facts = {recording_.wall_time_until(end_ns)};
    if (const std::optional<int> code = door_.exit_code())
      last.facts.push_back({std::string(format::fact::kExitCode), std::to_string(*code)});
    recording_.store().close(std::move(last));
    collector_.sealing().finish(true);
    door_.open();
  }

 private:
  uint32_t pid() const { return options_.served_pid; }

  std::vector<std::string> answer() const {
    const std::string library = probe_library("late");
    if (library.empty()) {
      throw Error("lib/wavelens/libwavelens_late.so is missing from this installation",
                  "Keep wavelens's bin and lib directories together.");
    }
    std::vector<std::string> words =
        injected_environment(session_for(options_, listener_, clock_, perf_.mode), listener_.path(),
                             gpu_plan(options_.gpu_detail, options_.kernels));
    const std::vector<std::string> inherited = own_environment();
    std::erase_if(words, [&](const std::string& entry) { return std::ranges::count(inherited, entry) != 0; });
    words.insert(words.begin(), library);
    words.push_back(fmt::format("{}={}", instrument::kServedVariable, pid()));
    return words;
  }

  bool knows_others() const {
    return std::ranges::any_of(collector_.processes(),
                               [&](const auto& entry) { return entry.first != pid(); });
  }

  // A child may not have announced itself yet. That is waited for unless there is no sign of one, and the
  // process is there to show it. Everything so far is written.
  bool has_survivors() {
    collector_.collect(true);
    const bool may_have_any = !door_.exit_code() || knows_others() || Family(pid()).list().size() > 1;
    const int64_t deadline_ns = monotonic_ns() + (may_have_any ? kAnnouncingTime : 0);
    recording_.flush();
    while (!knows_others() && monotonic_ns() < deadline_ns) work();
    return knows_others();
  }

  // Returns when the last was seen.
  int64_t follow_survivors() {
    int64_t seen_ns = monotonic_ns();
    while (monotonic_ns() < seen_ns + kAnnouncingTime && !was_told_to_end() &&
           is_directory(recording_.store().directory())) {
      work();
      if (collector_.live_processes() != 0) seen_ns = monotonic_ns();
    }
    return seen_ns;
  }

  // Reading /proc at each waking would cost more than the draining.
  bool is_running() {
    constexpr int64_t kCheckInterval = 20 * kMillisecond;
    if (monotonic_ns() < next_check_ns_) return true;
    next_check_ns_ = monotonic_ns() + kCheckInterval;
    const std::optional<ProcessStatus> status = process_status(pid());
    return status && !status->has_ended && status->start_time == start_time_;
  }

  void work() {
    recording_.work_and_wait(door_.fd());
    int status = 0;
    if (const pid_t child = waitpid(-1, &status, WNOHANG); child > 0)
      collector_.sealing().on_child_end(child, status);
  }

  PerfSupport perf_;
  const RecordOptions& options_;
  uint64_t start_time_;
  Listener listener_;
  RunClock clock_;
  Door door_;
  std::vector<std::string> answer_;
  Recording recording_;
  Collector& collector_ = recording_.collector();
  LastReading read_last_;
  int64_t next_check_ns_ = 0;
};

}  // namespace

void serve(RecordOptions& options, const std::string& file, Fd& answer) {
  if (is_left_out(options)) return decline(answer);
  take_over_signals();
  allow_most_files();
  std::optional<Silence> silence(std::in_place, leaves_notices_to_another(options));
  const PerfSupport perf = probe_perf();
  options = at_allowed_rate(options, perf);
  Server server(options, perf, file);
  silence.reset();
  server.begin(answer);
  server.run();
}

void decline(Fd& answer) {
  send_answer(answer, {instrument::kDeclined});
}

}  // namespace wavelens::record
