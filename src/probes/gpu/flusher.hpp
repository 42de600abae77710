#pragma once

#include <cstdint>

#include "runtime/probe_host.hpp"

namespace wavelens::gpu {

enum class Occasion : uint8_t { kRoutine, kExec, kEnd };

// Makes a vendor's library hand over its records. Returns the nanoseconds until the next time.
using Flush = int64_t (*)(Occasion occasion);

// Calls `flush` again and again from a thread of its own, so that killing the program loses little, and
// for the last time when the process exits or the program has no thread left. Call it once.
void start_flushing(const runtime::ProbeHost& host, Flush flush);

// Has that thread make the last flush now, and waits a bounded time for it.
void stop_flushing();

// Then work that later exit handlers wait for must be delivered on their own thread.
bool has_stopped_flushing();

}  // namespace wavelens::gpu
