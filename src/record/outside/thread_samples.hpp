#pragma once

#include <string_view>

#include "record/process_batch.hpp"

namespace wavelens::record {

// Adds a sample of a metric in nanoseconds, which stands for the time just before it. Nothing if it is empty.
inline void add_time(ProcessBatch& process, const format::Track& thread, std::string_view metric,
                     int64_t now_ns, int64_t value_ns, std::span<const Frame> path) {
  if (value_ns <= 0) return;
  format::BatchBuilder& builder = process.builder;
  const format::Sample sample{builder.track(thread), builder.metric({std::string(metric), "ns", "sum"}),
                              process.run.clock.ticks_at(now_ns), value_ns, process.paths.store(path)};
  builder.batch().samples.push_back(sample);
}

}  // namespace wavelens::record
