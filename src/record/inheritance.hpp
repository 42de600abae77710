#pragma once

#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>

namespace wavelens::record {

// What a recorder changes of its own process, and the next run's command must not inherit.
class Inheritance {
 public:
  Inheritance() : timer_slack_(prctl(PR_GET_TIMERSLACK)) {
    getrlimit(RLIMIT_NOFILE, &files_);
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &actions_[signal]);
  }

  void restore() const {
    prctl(PR_SET_TIMERSLACK, timer_slack_);
    setrlimit(RLIMIT_NOFILE, &files_);
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &actions_[signal], nullptr);
  }

 private:
  long timer_slack_;
  rlimit files_{};
  struct sigaction actions_[NSIG] = {};
};

}  // namespace wavelens::record
