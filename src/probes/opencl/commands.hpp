// Follows each command from its call until its event has the times.
#pragma once

#include "probes/gpu/command.hpp"
#include "probes/opencl/gates.hpp"
#include "probes/opencl/queues.hpp"

namespace wavelens::opencl {

using gpu::Command;

struct Submitted {
  Command command;
  cl_event event = nullptr;  // we hold a reference
  Device* device = nullptr;
  uint64_t correlation = 0;
  uint64_t call_start = 0;  // in ticks
  uint64_t call_end = 0;
  uint64_t gate = 0;     // see gates.hpp
  uint64_t done_by = 0;  // when a wait for it returned, or 0
};

// One call of a clEnqueue function.
class Submission {
 public:
  Submission(const char* name, cl_command_queue queue, std::span<const cl_event> waits,
             cl_event* programs_event, cl_bool blocks = CL_FALSE);

  // To pass to the driver.
  cl_event* event() {
    return programs_event_ == nullptr && call_.is_measured() ? &own_event_ : programs_event_;
  }

  // `describe` returns the Command. It is called only once the driver has found the arguments valid.
  template <class Describe>
  cl_int finish(cl_int error, Describe describe) {
    if (error != CL_SUCCESS || !call_.is_measured()) return error;
    const uint64_t call_end = tracer.host().ticks();
    const gpu::Aside aside(tracer);
    queue_ = adopt_queue(id_);
    watch(describe(), call_end);
    return error;
  }

  // For `describe`. Null if there was no memory.
  const Queue* queue() const { return queue_; }

 private:
  void watch(const Command& command, uint64_t call_end);

  TracedCall call_;
  cl_command_queue id_;
  Queue* queue_ = nullptr;
  cl_event* programs_event_;
  cl_event own_event_ = nullptr;
  bool blocks_;
  uint64_t gate_;
  uint64_t call_start_ = tracer.host().ticks();
};

void start_collecting();
// Delivers the commands that have finished, and with `is_final` gives up on the rest.
void collect(bool is_final);
// For a thread of the program's. It does nothing where waiting for another collector could deadlock.
void collect_now();
// Has the last collection come before the exit handlers that drivers have registered so far.
void finish_before_drivers_do();
// In the child of a fork: they are the parent's.
void forget_commands();

}  // namespace wavelens::opencl
