// The signals of a crash come to us first. Where the program has a handler it is jumped to, and where it has
// none the crash is reported and the signal then kills as it would have. The program is shown what it set.
#pragma once

#include <csignal>

#include "runtime/signals.hpp"

namespace wavelens::runtime {

// SIGTRAP is none of them, since sampling may have it.
constexpr bool is_crash_signal(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT ||
         signal == SIGSYS;
}

void take_over_crash_signals();
// sigaction as the program should see it, for any signal but the one that samples.
int exchange_crash_action(int signal, const struct sigaction* wanted, struct sigaction* previous);
// Whether it is ours, in the place of SIG_DFL.
bool stands_for_default(const KernelAction& action);

}  // namespace wavelens::runtime
