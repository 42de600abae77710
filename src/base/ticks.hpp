#pragma once

#include <cstdint>

#include "base/clock.hpp"
#include "base/processor.hpp"
#include "base/raw_syscall.hpp"

namespace wavelens {

// The clock that stamps events. The processor's counter is cheapest, and no time namespace shifts it.
enum class TickSource : uint8_t { kMonotonic, kProcessor };

// 0 if the clock cannot be read.
inline int64_t raw_clock_ns(clockid_t clock) {
  timespec time{};
  raw_syscall(SYS_clock_gettime, clock, &time);
  return to_ns(time);
}

inline uint64_t read_ticks(TickSource source) {
  return source == TickSource::kProcessor ? processor::read_counter() : raw_clock_ns(CLOCK_MONOTONIC);
}

struct TickReading {
  uint64_t ticks = 0;
  int64_t ns = 0;
};

// Reads two clocks at as nearly one moment as can be: of a few tries, the one least disturbed counts.
template <class TickClock, class OtherClock>
TickReading read_beside_ticks(TickClock ticks, OtherClock other_ns) {
  TickReading best;
  uint64_t shortest = UINT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const uint64_t before = ticks();
    const int64_t ns = other_ns();
    const uint64_t gap = ticks() - before;
    if (gap >= shortest) continue;
    shortest = gap;
    best = {before + gap / 2, ns};
  }
  return best;
}

}  // namespace wavelens
