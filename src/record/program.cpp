#include "record/program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>

#include "base/clock.hpp"
#include "base/program_kind.hpp"

namespace wavelens::record {
namespace {

constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

CommandError exec_error(const std::string& name, int error) {
  const std::string cause = "cannot run " + name + ": ";
  if (error == ENOENT) {
    return {cause + "its interpreter or loader does not exist",
            "Check its #! line, which must not end in a carriage return, or run `file` on it.", kNotFound};
  }
  return {cause + std::strerror(error), "Check that it runs without wavelens.", kCannotRun};
}

int64_t nanoseconds(const timeval& time) {
  return time.tv_sec * kSecond + time.tv_usec * kMicrosecond;
}

// A terminal signals the whole foreground group, the program included, except that a hang-up goes to the
// leader. What the program sends to its own group has reached it too.
bool has_reached_program(const signalfd_siginfo& info, pid_t program) {
  if (info.ssi_code != SI_KERNEL) return static_cast<pid_t>(info.ssi_pid) == program;
  if (info.ssi_signo == SIGHUP) return getsid(0) != getpid();
  return info.ssi_signo == SIGINT || info.ssi_signo == SIGQUIT;
}

// It is left to be waited for. 0 if none has ended, and -1 if there are none.
pid_t ended_child() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 ? info.si_pid : -1;
}

}  // namespace

std::string find_command(const std::string& name) {
  char found[PATH_MAX];
  if (find_in_path(name.c_str(), std::getenv("PATH"), found, sizeof found)) {
    return std::strchr(found, '/') != nullptr ? found : std::string("./") + found;
  }
  const bool is_path = name.find('/') != std::string::npos;
  const bool exists = access(name.c_str(), F_OK) == 0;
  if (is_path && is_directory(name))
    throw CommandError(name + " is a directory", "Name a program.", kCannotRun);
  if (is_path && exists) {
    throw CommandError(name + " is not executable", "Run `chmod +x` on it, or put its interpreter first.",
                       kCannotRun);
  }
  std::string remedy = is_path ? "Check the path." : "Check its spelling and PATH.";
  if (name.find(' ') != std::string::npos)
    remedy = "Give the command and its arguments as separate words, unquoted.";
  if (!is_path && name.find('=') != std::string::npos)
    remedy = "Set variables before `wavelens`, or put `env` first.";
  if (!is_path && exists) remedy = "To run the file in this directory, write ./" + name;
  throw CommandError("command not found: " + name, remedy, kNotFound);
}

void become(const std::vector<std::string>& words) {
  const std::string file = find_command(words.at(0));
  execvp(file.c_str(), pointers_to(words).data());
  throw exec_error(file, errno);
}

Program::Program() {
  sigemptyset(&handled_);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPWR}) {
    sigaddset(&handled_, signal);
  }
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) sigaddset(&handled_, signal);
  signals_ = Fd(signalfd(-1, &handled_, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) throw system_error("cannot watch for signals", errno);
  sigprocmask(SIG_BLOCK, &handled_, &inherited_mask_);

  // A closed pipe or a limit on file sizes must not end the recorder, and its children must not vanish
  // unseen.
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGCHLD}) {
    struct sigaction action {};
    action.sa_handler = signal == SIGCHLD ? SIG_DFL : SIG_IGN;
    sigaction(signal, &action, &inherited_actions_.emplace_back(signal, action).second);
  }
  getrlimit(RLIMIT_NOFILE, &inherited_files_);
  const rlimit most_files{inherited_files_.rlim_max, inherited_files_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most_files);
}

void Program::restore_inheritance() const {
  setrlimit(RLIMIT_NOFILE, &inherited_files_);
  for (const auto& [signal, action] : inherited_actions_) sigaction(signal, &action, nullptr);
  release_signals();
}

void Program::release_signals() const {
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

void Program::hold_signals() const {
  sigprocmask(SIG_BLOCK, &handled_, nullptr);
}

void Program::start(const std::string& file, const std::vector<std::string>& words,
                    const std::vector<std::string>& environment) {
  const std::vector<char*> word_pointers = pointers_to(words);
  const std::vector<char*> entry_pointers = pointers_to(environment);
  int ends[2] = {-1, -1};
  if (pipe2(ends, O_CLOEXEC) != 0) throw system_error("cannot start " + file, errno);
  const Fd error_in(ends[0]);
  Fd error_out(ends[1]);

  prctl(PR_SET_CHILD_SUBREAPER, 1);  // so that a daemon's end is seen, and its time counted
  pid_ = fork();
  if (pid_ < 0) throw exec_error(file, errno);
  if (pid_ == 0) {
    if (on_quit_) std::signal(SIGQUIT, SIG_IGN);
    restore_inheritance();
    execvpe(file.c_str(), word_pointers.data(), entry_pointers.data());
    const int error = errno;
    _exit(write(error_out.get(), &error, sizeof error) > 0 ? kNotFound : kCannotRun);
  }
  error_out = Fd();
  if (int error = 0; read(error_in.get(), &error, sizeof error) > 0) {
    waitpid(pid_, nullptr, 0);
    throw exec_error(file, error);
  }
}

void Program::pass_on_signals() {
  signalfd_siginfo info{};
  while (read(signals_.get(), &info, sizeof info) == sizeof info) {
    if (info.ssi_signo == SIGCHLD) continue;
    if (info.ssi_signo == SIGQUIT && on_quit_) {
      on_quit_();
      continue;
    }
    for (const uint32_t stop : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
      end_.was_told_to_stop |= info.ssi_signo == stop;
    if (has_ended_) was_interrupted_ = true;
    if (!has_ended_ && !has_reached_program(info, pid_)) kill(pid_, static_cast<int>(info.ssi_signo));
  }
}

void Program::attend(const std::function<void(uint32_t)>& on_end,
                     const std::function<bool(pid_t, int)>& is_other) {
  pass_on_signals();
  int status = 0;
  rusage usage{};
  pid_t child = 0;
  while ((child = ended_child()) > 0) {
    const int64_t end_ns = monotonic_ns();
    on_end(child);
    if (wait4(child, &status, 0, &usage) != child || is_other(child, status)) continue;
    end_.user_ns += nanoseconds(usage.ru_utime);
    end_.system_ns += nanoseconds(usage.ru_stime);
    end_.monotonic_ns = end_ns;
    if (child != pid_) continue;
    has_ended_ = true;
    end_.wait_status = status;
  }
  has_survivors_ = child == 0;
}

}  // namespace wavelens::record
