#pragma once

#include "probes/gpu/bounded_clock.hpp"
#include "probes/gpu/intel_occupancy.hpp"
#include "probes/opencl/probe.hpp"

namespace wavelens::opencl {

struct Device {
  cl_device_id id;
  gpu::DeviceKey key;
  gpu::IntelCore core;      // empty for any other vendor's
  gpu::BoundedClock clock;  // only for whoever collects commands
};

// Describes the device to the recorder when it is first seen. Null if there is no memory.
Device* device_of(cl_device_id id);

// A context's memory is counted on its first device.
gpu::DeviceKey first_device_of(cl_context context);

}  // namespace wavelens::opencl
