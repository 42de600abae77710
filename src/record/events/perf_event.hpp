// What the kernel will do with an event.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "format/event_spec.hpp"
#include "record/events/event.hpp"

namespace wavelens::record {

constexpr const char* kChooseAnother = "Choose another from 'wavelens list'.";

bool happens_only_in_kernel(const Encoding& encoding);
bool is_time(const Event& event);

// The processors on which to open an event of the machine as a whole, such as a memory controller's. Empty
// for an event of threads.
std::vector<int> processors_for(const Encoding& encoding);

// Each is empty, with errno set, if the kernel refuses.
// It follows the thread's descendants. With a tid of 0 it counts only those of ours that call exec.
Fd open_thread_counter(const Encoding& encoding, uint32_t tid);
Fd open_machine_counter(const Encoding& encoding, int processor);

// With a period of 0, a default that suits the event.
ring::EventSpec sampling_spec(const Encoding& encoding, uint64_t period);
// Below it, a thread would do little but be interrupted.
uint64_t shortest_period(const Event& event);

// Both try it. The second is for an event that can be counted.
Obstacle obstacle_to_counting(const Event& event);
std::string obstacle_to_sampling(const Event& event);

}  // namespace wavelens::record
