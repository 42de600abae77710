#include "cli/ending.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

namespace wavelens::cli {

int end_as(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // our core would overwrite the program's
  std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::raise(signal);
  return 128 + signal;
}

}  // namespace wavelens::cli
