#pragma once

#include <algorithm>
#include <array>
#include <deque>

#include "format/gpu_records.hpp"

namespace wavelens::record {

// The work that a process's probes had yet to deliver when it ended, which they could not report themselves.
class OwedWork {
 public:
  // Of a call that put work on a device.
  void add_call(uint64_t link) {
    if (Source* source = source_of(link); source != nullptr && link > source->latest_work)
      source->calls.push_back(link);
  }

  void add_work(uint64_t link) {
    Source* source = source_of(link);
    if (source == nullptr) return;
    source->latest_work = std::max(source->latest_work, link);
    while (!source->calls.empty() && source->calls.front() <= source->latest_work) source->calls.pop_front();
  }

  void add_flush(uint64_t ticks, const ring::GpuFlush& flush) {
    Source& source = sources_[static_cast<size_t>(flush.source)];
    if (ticks < source.flush_ticks) return;
    source.flush_ticks = ticks;
    source.flush = flush;
  }

  void add_failed_exec(uint64_t ticks) { failed_exec_ticks_ = std::max(failed_exec_ticks_, ticks); }

  struct Counts {
    uint64_t unfinished = 0;  // kernels and copies, at an exec
    uint64_t calls = 0;       // made after the last delivered work, if there was no final flush
  };

  // Once the process has ended.
  Counts counts(ring::GpuSource which) const {
    const Source& source = sources_[static_cast<size_t>(which)];
    if (source.flush_ticks > (source.flush.is_before_exec != 0 ? failed_exec_ticks_ : 0))
      return {.unfinished = source.flush.unfinished};
    const auto is_owed = [&](uint64_t link) { return link > source.latest_work; };
    return {.calls = static_cast<uint64_t>(std::count_if(source.calls.begin(), source.calls.end(), is_owed))};
  }

 private:
  struct Source {
    std::deque<uint64_t> calls;  // nearly in order, as threads take turns
    uint64_t latest_work = 0;
    uint64_t flush_ticks = 0;
    ring::GpuFlush flush{};
  };

  Source* source_of(uint64_t link) {
    const uint64_t index = (link >> ring::kLinkTagShift) - 1;
    return index < sources_.size() ? &sources_[index] : nullptr;
  }

  std::array<Source, static_cast<size_t>(ring::GpuSource::kCount)> sources_;
  uint64_t failed_exec_ticks_ = 0;
};

}  // namespace wavelens::record
