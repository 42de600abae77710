#pragma once

#include "probes/gpu/containers.hpp"
#include "probes/level_zero/probe.hpp"

namespace wavelens::level_zero {

struct Context;

// An event of the probe's own, which has timestamps, and a place where a device can write those of another.
struct Marker {
  ze_event_handle_t event;
  ze_kernel_timestamp_result_t* copy;
  Context* context;
};

struct MarkerPool;

struct Context {
  ze_context_handle_t handle;
  ze_driver_handle_t driver;  // null if it was not seen being made
  gpu::Vector<MarkerPool*> pools;
  gpu::Vector<Marker*> unused;
};

// Null if there is no memory.
Context* context_of(ze_context_handle_t handle);
// Destroys its markers, which must be out of use.
void forget_context(Context& context);

// It is not signalled. Null if the driver has no more.
Marker* take_marker(Context& context);
// Only once no device will signal it.
void give_back(Marker* marker);

}  // namespace wavelens::level_zero
