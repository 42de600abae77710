// What the runtime offers to probes, which are separate libraries. A probe finds the table by name, and does
// nothing if it is absent.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "format/ring_records.hpp"
#include "unwind/registers.hpp"

namespace wavelens::runtime {

// The functions write to the calling thread's ring, and wait while it is full and the recorder lives.
struct ProbeHost {
  bool (*is_recording)();
  uint64_t (*ticks)();

  // A span on this thread, under the call path of `caller`. The innermost frames are left out while they lie
  // in the same modules as any address in `hidden`.
  void (*write_call)(const ring::SpanRecord& span, std::string_view name, const unwind::Registers& caller,
                     std::span<const void* const> hidden);
  void (*write_device_span)(const ring::SpanRecord& span, std::string_view name,
                            std::span<const ring::SpanValue> values);
  void (*write_loss)(std::string_view source, std::string_view reason, std::string_view remedy,
                     uint64_t count);

  // Says that events will come in bursts. `flush` is called before the process exits or calls exec, which may
  // be in a signal handler. `step_aside` is called when the program wants the vendor's library for a profiler
  // of its own. Returns false, and attaches nothing, if the program already has it.
  bool (*attach)(void (*flush)(), void (*step_aside)());
};

constexpr char kProbeHostSymbol[] = "wavelens_probe_host";

// For the runtime's hooks: calls `step_aside`, once.
void dismiss_probe();

}  // namespace wavelens::runtime
