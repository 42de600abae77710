// How a hook tells the runtime what its call means for a virtual speed-up: see runtime/causal/pacing.hpp.
#pragma once

#include <cerrno>

#include "probes/preload/hook.hpp"

namespace wavelens::causal {

inline void catch_up() {
  if (preload::host() != nullptr) preload::host()->catch_up();
}

inline uint64_t begin_wait() {
  return preload::host() != nullptr ? preload::host()->begin_wait() : 0;
}

inline void end_wait(uint64_t start, bool was_woken) {
  if (start != 0) preload::host()->end_wait(start, was_woken);
}

// The thread is held up after the call and not before, when a signal that was meant to end the wait could
// come too early for it.
template <class Call, class Judge>
auto wait(Call call, Judge was_woken) {
  const uint64_t start = begin_wait();
  const auto result = call();
  end_wait(start, was_woken(result));
  catch_up();
  return result;
}

// A program built for a newer C library can come to a hook by way of a weak reference or dlsym.
template <class Function, class... Arguments>
int call_or_refuse(Function function, Arguments... arguments) {
  return function != nullptr ? function(arguments...) : ENOSYS;
}

}  // namespace wavelens::causal

// For passing on a list that is one argument of a macro.
#define LIST(...) __VA_ARGS__
