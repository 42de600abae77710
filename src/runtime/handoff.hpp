// A thread may hand work to others and wait for them, as PyTorch does for a backward pass. The GPU calls of
// those workers then belong under the call path of the one that waits.
#pragma once

#include <cstdint>

#include "runtime/probe_host.hpp"

namespace wavelens::runtime {

// From now on, this thread works for the latest handoff.
void become_worker();
void hand_off(std::string_view name, CallSite site);
// The link of the handoff that this thread is working for, or 0.
uint64_t followed_handoff();

}  // namespace wavelens::runtime
