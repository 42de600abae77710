#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"
#include "record/run_facts.hpp"

namespace wavelens::record {

// The command could not be started. The status is what a shell would give.
class CommandError : public Error {
 public:
  CommandError(const std::string& cause, std::string remedy, int status)
      : Error(cause, std::move(remedy)), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

// The file that the command names. Throws CommandError.
std::string find_command(const std::string& name);

// Runs the command in place of this process. Throws CommandError.
[[noreturn]] void become(const std::vector<std::string>& words);

// The recorded command, as the recorder's child. It starts with the signal settings and limits that the
// recorder was given, and signals sent to the recorder are passed on to it.
class Program {
 public:
  // Takes over the recorder's signals until release_signals().
  Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // SIGQUIT then goes to `on_quit`. The command starts with it ignored, since a terminal sends it to both.
  void keep_sigquit(std::function<void()> on_quit) { on_quit_ = std::move(on_quit); }

  // Throws CommandError.
  void start(const std::string& file, const std::vector<std::string>& words,
             const std::vector<std::string>& environment);

  // Readable when there is something for attend() to do.
  int signal_fd() const { return signals_.get(); }
  // Passes signals on, and collects the children that have ended. `on_end` is told of each while it can still
  // be seen in /proc. It is then counted as part of the command unless `is_other` says so.
  void attend(const std::function<void(uint32_t)>& on_end, const std::function<bool(pid_t, int)>& is_other);

  uint32_t pid() const { return static_cast<uint32_t>(pid_); }
  bool has_ended() const { return has_ended_; }
  // Whether any process that it started, or any other child of the recorder, still runs.
  bool has_survivors() const { return has_survivors_; }
  // Whether the recorder was told to stop, once the program had ended.
  bool was_interrupted() const { return was_interrupted_; }
  const ProgramEnd& end() const { return end_; }

  void release_signals() const;
  void hold_signals() const;

 private:
  void restore_inheritance() const;
  void pass_on_signals();

  sigset_t handled_{};
  sigset_t inherited_mask_{};
  std::vector<std::pair<int, struct sigaction>> inherited_actions_;
  rlimit inherited_files_{};
  Fd signals_;
  std::function<void()> on_quit_;
  pid_t pid_ = 0;
  bool has_ended_ = false;
  bool has_survivors_ = true;
  bool was_interrupted_ = false;
  ProgramEnd end_;
};

}  // namespace wavelens::record
