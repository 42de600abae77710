#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <cstring>

#include "base/raw_syscall.hpp"

namespace wavelens {

// Marks the SIGTRAPs of our events.
constexpr uint64_t kPerfSignalData = 0x77617665'6C656E73;

// Opens a disabled event that overflows after each period of a thread's CPU time. Returns the descriptor, or
// the errno negated.
//
// It interrupts user mode only. That needs no privilege, and a signal raised in a system call could make the
// call fail with EINTR.
inline long open_perf_clock(long tid, uint64_t period_ns, bool raises_sigtrap) {
  // The fields of Linux 5.13 are placed by hand, so that a build against older headers can still use them.
  constexpr size_t kFlagsAt = 40;
  constexpr size_t kSignalDataAt = 120;
  constexpr uint64_t kRemoveOnExec = uint64_t{1} << 36;
  constexpr uint64_t kSigtrap = uint64_t{1} << 37;

  perf_event_attr event{};
  uint64_t words[kSignalDataAt / 8 + 1] = {};
  event.size = sizeof words;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = period_ns;
  event.disabled = 1;
  event.exclude_kernel = 1;
  event.exclude_hv = 1;
  std::memcpy(words, &event, PERF_ATTR_SIZE_VER0);
  if (raises_sigtrap) {
    words[kFlagsAt / 8] |= kRemoveOnExec | kSigtrap;
    words[kSignalDataAt / 8] = kPerfSignalData;
  }
  return raw_syscall(SYS_perf_event_open, words, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

}  // namespace wavelens
