#pragma once

#include "probes/gpu/containers.hpp"
#include "probes/opencl/devices.hpp"

namespace wavelens::opencl {

struct Submitted;

// It stays after the program has released the queue, whose events may live on, until another gets its handle.
struct Queue {
  cl_device_id device_id;  // which may be only a part of `device`
  Device* device;
  uint32_t number;
  bool is_out_of_order;
  bool has_profiling;
  bool hides_profiling;                        // the program did not ask for it
  gpu::Vector<cl_queue_properties> asked_for;  // if it is hidden: the program's list, with its final 0

  // For commands.cpp.
  gpu::Vector<Submitted> submitted;  // under objects_lock
  gpu::Vector<Submitted> watched;    // under the collector's lock
  bool is_busy;
};

// Under objects_lock. Null for a queue that was not seen being made.
Queue* find_queue(cl_command_queue id);

// Call it only with a queue that is known to be valid. Null if there is no memory.
Queue* adopt_queue(cl_command_queue id);

}  // namespace wavelens::opencl
