// Perf events that each thread samples on, as the recorder and the runtime tell each other of them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavelens::ring {

constexpr size_t kMostSampledEvents = 8;

struct EventSpec {
  enum Flags : uint32_t { kPeriodIsFrequency = 1 };

  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  uint64_t period = 0;  // 0 if this entry is unused
  uint32_t type = 0;
  uint32_t flags = 0;
};

// As the kernel gives it. When there are more events than counters, each runs for part of the time that it is
// enabled.
struct EventCount {
  uint64_t value = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;

  // Returns how many there would have been since this count, had the event run all the time. A stretch in
  // which it did not run at all is left for the next one to stand for.
  uint64_t advance_to(const EventCount& later) {
    if (later.value < value || later.enabled_ns < enabled_ns || later.running_ns <= running_ns) return 0;
    const double scale = static_cast<double>(later.enabled_ns - enabled_ns) /
                         static_cast<double>(later.running_ns - running_ns);
    const uint64_t seen = later.value - value;
    *this = later;
    return scale <= 1 ? seen : static_cast<uint64_t>(static_cast<double>(seen) * scale);
  }
};

// Of Topic::kEvent, about the current stack.
struct EventRecord {
  uint64_t ticks;
  uint64_t count;
  uint32_t index;        // into Session::events
  uint32_t was_refused;  // the thread could not open the event; there is no count and no stack
};

}  // namespace wavelens::ring
