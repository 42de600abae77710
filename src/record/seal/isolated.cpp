#include "record/seal/isolated.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <list>

#include "base/file.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace wavelens::record {
namespace {

// A child writes a percentage for each heartbeat, then this mark, the result's size and the result. The exit
// status is not used: the caller may ignore SIGCHLD, or reap children itself.
constexpr char kResultMark = '\xFF';
constexpr int kTickMs = 100;

[[noreturn]] void run_as_child(const IsolatedJob& job, int pipe) {
  work_and_exit([&] {
    const std::string result = job.run([pipe](uint64_t done, uint64_t total) {
      const auto percent = static_cast<char>(total == 0 ? 0 : std::min(done, total) * 100 / total);
      if (write_all(pipe, {&percent, 1}) != 0) _exit(1);
    });
    const uint64_t size = result.size();
    const std::string header = kResultMark + std::string(reinterpret_cast<const char*>(&size), sizeof size);
    return write_all(pipe, header) == 0 && write_all(pipe, result) == 0;
  });
}

std::string major_faults(pid_t pid) {
  const std::string status = read_file("/proc/" + std::to_string(pid) + "/stat").value_or("");
  const std::vector<std::string_view> after_name =
      split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
  return std::string(after_name.size() > 10 ? after_name[10] : "");
}

class Child {
 public:
  explicit Child(const IsolatedJob& job) : job_(job) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return;
    pipe_ = Fd(ends[0]);
    const Fd write_end(ends[1]);
    pid_ = fork();
    if (pid_ == 0) run_as_child(job, write_end.get());
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    if (pid_ <= 0) return;
    if (!has_ended_) kill(pid_, SIGKILL);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

  bool has_started() const { return pid_ > 0; }
  const IsolatedJob& job() const { return job_; }
  int pipe() const { return pipe_.get(); }
  uint64_t percent() const { return percent_; }

  bool is_over(int64_t patience_ns) const {
    return has_ended_ || silent_ticks_ * kTickMs * kMillisecond > patience_ns;
  }

  // Silence is counted in ticks, so that time for which we were all stopped is not held against the child.
  // Nor is time in which it was paging a file in from a slow disk.
  void note_silent_tick() {
    std::string faults = major_faults(pid_);
    silent_ticks_ = faults == major_faults_ ? silent_ticks_ + 1 : 0;
    major_faults_ = std::move(faults);
  }

  void receive() {
    char buffer[65536];
    const ssize_t count = read(pipe_.get(), buffer, sizeof buffer);
    has_ended_ = count == 0 || (count < 0 && errno != EINTR);
    silent_ticks_ = 0;
    std::string_view bytes(buffer, std::max<ssize_t>(count, 0));
    for (; received_.empty() && !bytes.empty() && bytes[0] != kResultMark; bytes.remove_prefix(1)) {
      percent_ = static_cast<uint8_t>(bytes[0]);
    }
    received_ += bytes;
  }

  std::optional<std::string> take_result() {
    uint64_t size = 0;
    if (received_.size() < 1 + sizeof size) return std::nullopt;
    received_.copy(reinterpret_cast<char*>(&size), sizeof size, 1);
    received_.erase(0, 1 + sizeof size);
    return received_.size() == size ? std::optional(std::move(received_)) : std::nullopt;
  }

 private:
  const IsolatedJob& job_;
  Fd pipe_;
  pid_t pid_ = -1;
  bool has_ended_ = false;
  int64_t silent_ticks_ = 0;
  std::string major_faults_;
  uint64_t percent_ = 0;
  std::string received_;
};

void wait_for_news(std::list<Child>& children) {
  std::vector<pollfd> pipes;
  for (const Child& child : children) pipes.push_back({child.pipe(), POLLIN, 0});
  const int ready = poll(pipes.data(), pipes.size(), kTickMs);
  auto pipe = pipes.begin();
  for (Child& child : children) {
    if (ready == 0) child.note_silent_tick();
    if (pipe++->revents != 0) child.receive();
  }
}

}  // namespace

void work_and_exit(const std::function<bool()>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    std::signal(fault, [](int) { _exit(1); });
  }
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_terminate([] { _exit(1); });
  try {
    _exit(work() ? 0 : 1);
  } catch (...) {
    _exit(1);
  }
}

void run_isolated(const std::vector<IsolatedJob>& jobs, const Isolation& isolation) {
  Progress progress(isolation.progress_task);
  std::list<Child> children;
  for (size_t started = 0; started < jobs.size() || !children.empty();) {
    if (started < jobs.size() && children.size() < isolation.processes) {
      const IsolatedJob& job = jobs[started++];
      if (children.emplace_back(job).has_started()) continue;
      children.pop_back();
      job.on_end(job.run([](uint64_t, uint64_t) {}));
      continue;
    }
    wait_for_news(children);
    uint64_t done = (started - children.size()) * 100;
    for (const Child& child : children) done += child.percent();
    if (!isolation.progress_task.empty())
      progress.update(done, jobs.size() * 100, children.front().job().label);
    children.remove_if([&](Child& child) {
      if (!child.is_over(isolation.patience_ns)) return false;
      child.job().on_end(child.take_result());
      return true;
    });
  }
}

}  // namespace wavelens::record
