// Perf events that interrupt a thread.
//
// They interrupt user mode only. That needs no privilege, and a signal raised in a system call could make the
// call fail with EINTR.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <cstring>

#include "base/raw_syscall.hpp"

namespace wavelens {

// They mark the SIGTRAPs of our clock, and of our other events.
constexpr uint64_t kPerfSignalData = 0x77617665'6C656E73;
constexpr uint64_t kEventSignalData = kPerfSignalData + 1;

// Opens the event disabled. It raises SIGTRAP unless `signal_data` is 0. Returns the descriptor, or the errno
// negated.
inline long open_interrupting_event(perf_event_attr event, long tid, uint64_t signal_data) {
  // The fields of Linux 5.13 are placed by hand, so that a build against older headers can still use them.
  constexpr size_t kFlagsAt = 40;
  constexpr size_t kSignalDataAt = 120;
  constexpr uint64_t kRemoveOnExec = uint64_t{1} << 36;
  constexpr uint64_t kSigtrap = uint64_t{1} << 37;

  uint64_t words[kSignalDataAt / 8 + 1] = {};
  event.size = sizeof words;
  event.disabled = 1;
  event.exclude_kernel = 1;
  event.exclude_hv = 1;
  std::memcpy(words, &event, PERF_ATTR_SIZE_VER1);
  if (signal_data != 0) {
    words[kFlagsAt / 8] |= kRemoveOnExec | kSigtrap;
    words[kSignalDataAt / 8] = signal_data;
  }
  return raw_syscall(SYS_perf_event_open, words, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

// It overflows after each period of a thread's CPU time.
inline long open_perf_clock(long tid, uint64_t period_ns, bool raises_sigtrap) {
  perf_event_attr event{};
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = period_ns;
  return open_interrupting_event(event, tid, raises_sigtrap ? kPerfSignalData : 0);
}

// From a ring::EventSpec. At each overflow the kernel writes a ring::EventCount to the event's buffer.
template <class Spec>
long open_sampled_event(long tid, const Spec& spec, uint64_t signal_data) {
  perf_event_attr event{};
  event.type = spec.type;
  event.config = spec.config;
  event.config1 = spec.config1;
  event.config2 = spec.config2;
  event.sample_period = spec.period;
  event.freq = (spec.flags & Spec::kPeriodIsFrequency) != 0;
  event.sample_type = PERF_SAMPLE_READ;
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  return open_interrupting_event(event, tid, signal_data);
}

}  // namespace wavelens
