// Virtual speed-ups. When one thread runs the chosen place, all others are held up for a part of that time,
// which has the same effect on their order as if the place had been that much faster.
//
// The board has the delay that every thread is to have had, and each thread counts what it has had. Time in
// the place counts, and so does a wait that another thread ends, since that thread caught up first. A sleep
// does not: it would be no shorter in a faster program.
//
// All of these keep errno, are safe in a signal handler, and do nothing where there is no board.
#pragma once

#include <cstdint>

#include "format/causal/board.hpp"

namespace wavelens::runtime::causal {

// The calling thread was sampled. It has signals blocked.
void pace_sample(ring::PlaceId place, int64_t cpu_ns);
// Around the runtime's work for a thread that starts or ends, which takes no virtual time. It would otherwise
// dilute every gain where threads are short.
int64_t begin_own_work();
void end_own_work(int64_t start_cpu_ns);

// A new thread goes on from what its creator had served once it had set it up.
uint64_t served_delay();
void pace_thread_start(uint64_t served, uint64_t asked_ticks, int64_t own_work, bool has_exact_periods);
void pace_thread_end();

bool owes_delay();
// Before anything that another thread could notice. And before a fork, or each child would serve anew all
// that its parent has waited through.
void catch_up();

// Around a call that may block. A wait that never ends needs no undoing.
uint64_t begin_wait();
void end_wait(uint64_t start_ticks, bool was_woken);

// What the clock would show this thread in the faster program.
uint64_t virtual_ticks();

}  // namespace wavelens::runtime::causal
