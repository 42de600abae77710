// The sampling signal is ours in the kernel: always handled, and not blocked. The program is shown the
// handler and mask that it set, and gets any instance of the signal that is not ours as it would have alone.
#pragma once

#include <csignal>
#include <cstdint>
#include <cstring>

#include "base/raw_syscall.hpp"

namespace wavelens::runtime {

constexpr uint64_t signal_bit(int signal) {
  return uint64_t{1} << (signal - 1);
}

// Only the first word of a sigset_t means anything to the kernel.
inline uint64_t bits_of(const sigset_t& set) {
  uint64_t bits = 0;
  std::memcpy(&bits, &set, sizeof bits);
  return bits;
}

inline bool has_signal(const sigset_t& set, int signal) {
  return (bits_of(set) & signal_bit(signal)) != 0;
}

inline void put_signal(sigset_t& set, int signal, bool is_member) {
  const uint64_t bits = is_member ? bits_of(set) | signal_bit(signal) : bits_of(set) & ~signal_bit(signal);
  std::memcpy(&set, &bits, sizeof bits);
}

struct KernelAction {
  uint64_t handler, flags, restorer, mask;
};

// Changes the kernel's mask, and returns the old one.
inline uint64_t change_real_mask(int how, uint64_t bits) {
  uint64_t old = 0;
  raw_syscall(SYS_rt_sigprocmask, how, &bits, &old, sizeof bits);
  return old;
}

class SignalsBlocked {
 public:
  SignalsBlocked() : old_(change_real_mask(SIG_BLOCK, ~uint64_t{0})) {}
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { change_real_mask(SIG_SETMASK, old_); }

 private:
  uint64_t old_;
};

// In signal_change.cpp. From its return, samples come by SIGURG, which does no harm where it goes astray.
void leave_sigtrap();

// In signal_action.cpp.

void take_over_signal(int signal);
// Our handler stays on SIGTRAP, for samples still on their way, until the program has a use for that signal.
void handle_sigurg_instead();
// Whether the kernel may have our handler for it.
bool is_signal_taken(int signal);
// sigaction as the program should see it.
int exchange_action(int signal, const struct sigaction* wanted, struct sigaction* previous);
// From now on, no sample lands on top of a handler that runs on an alternate stack, for there may be no room.
void keep_off_onstack_handlers();
// An ignored signal stays so across exec. This has the kernel ignore ours if the program does, and says
// whether.
bool pass_on_ignoring();
void install_handler();
// Takes our own instances of the signal out of those pending. There are some only if it is blocked in
// earnest.
void discard_pending_interrupts();

// In signal_mask.cpp. All are about the calling thread.

// False in a child that is not recorded, where the kernel's mask is first made the program's.
bool is_mask_virtual();
bool program_blocks_signal();
// For our handler, which knows the mask that it interrupted.
bool program_blocks_signal_under(uint64_t real_mask);
void set_program_blocks_signal(bool is_blocked);
// Takes a real block of the signal, which a new thread or program may start with, as the program's own.
void adopt_real_mask(bool is_blocked_anyway);
// No thread can change another's mask, so after leave_sigtrap() each puts its own right.
void follow_signal_change();
// sigprocmask as the program should see it, by way of `change`.
int exchange_mask(int (*change)(int, const sigset_t*, sigset_t*), int how, const sigset_t* wanted,
                  sigset_t* previous);

}  // namespace wavelens::runtime
