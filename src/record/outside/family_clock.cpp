#include "record/outside/family_clock.hpp"

#include <linux/perf_event.h>
#include <unistd.h>

#include "record/events/perf_event.hpp"
#include "record/proc.hpp"

namespace wavelens::record {

FamilyClock::FamilyClock(Recording& recording) : recording_(recording) {
  for (const auto& [pid, process] : recording.collector().processes()) {
    for (const uint32_t tid : list_threads(pid)) {
      if (Fd counter = open_thread_counter({PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}, tid))
        counters_.push_back(std::move(counter));
    }
  }
}

void FamilyClock::conclude() {
  int64_t counted_ns = 0;
  for (const Fd& counter : std::exchange(counters_, {})) {
    if (ring::EventCount reading; read(counter.get(), &reading, sizeof reading) > 0)
      counted_ns += static_cast<int64_t>(reading.value);
  }
  Collector& collector = recording_.collector();
  collector.flush();
  const int64_t missed_ns = counted_ns - collector.sampled_cpu_ns();
  // This clock also runs while a hypervisor has the processor.
  if (!collector.has_gaps() && missed_ns > std::max(100 * kMillisecond, counted_ns / 20))
    recording_.add_loss(losses::missed_from_outside(missed_ns));
}

}  // namespace wavelens::record
