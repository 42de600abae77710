#pragma once

#include <csignal>

namespace wavelens::runtime {

// Our handler runs on an alternate stack, because a thread's own may be tiny or nearly used up. A thread has
// only one: the program's where it has set one with room for us, and otherwise ours. The program sees its
// own.
class SignalStack {
 public:
  explicit SignalStack(const stack_t& own) : own_(own) {}

  void install();
  // False if the thread is running on ours, which then cannot go to another.
  bool uninstall();

  // sigaltstack as the program should see it. Returns 0 or the errno negated.
  long exchange(const stack_t* wanted, stack_t* previous);

 private:
  bool is_own_installed(stack_t& installed) const;
  long adopt(const stack_t& programs);

  stack_t own_;
  stack_t programs_{nullptr, SS_DISABLE, 0};
};

}  // namespace wavelens::runtime
