#pragma once

#include <cstdint>

namespace wavelens::gpu {

// Makes a vendor's library hand over its records. `is_final` asks for those of unfinished work too. Returns
// the nanoseconds until the next time.
using Flush = int64_t (*)(bool is_final);

// Calls `flush` again and again from a thread of its own, so that killing the program loses little, and
// for the last time when the process exits. Call it once.
void start_flushing(Flush flush);

// Has that thread make a final flush now, and waits a bounded time for it. Safe in a signal handler, where
// the vendor's code is not.
void flush_and_wait();

// The same, for the last time.
void stop_flushing();

// Then work that later exit handlers wait for must be delivered on their own thread.
bool has_stopped_flushing();

}  // namespace wavelens::gpu
