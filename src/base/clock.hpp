#pragma once

#include <cstdint>
#include <ctime>

namespace wavelens {

constexpr int64_t kMicrosecond = 1'000;
constexpr int64_t kMillisecond = 1'000'000;
constexpr int64_t kSecond = 1'000'000'000;

constexpr int64_t to_ns(const timespec& time) {
  return time.tv_sec * kSecond + time.tv_nsec;
}

constexpr timespec to_timespec(int64_t ns) {
  return {ns / kSecond, ns % kSecond};
}

inline int64_t clock_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return to_ns(time);
}

inline int64_t monotonic_ns() {
  return clock_ns(CLOCK_MONOTONIC);
}

// The time from one of the kernel's ticks to the next, or 0 if it will not say.
inline int64_t scheduler_tick_ns() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return to_ns(resolution);
}

}  // namespace wavelens
