#include "probes/opencl/gates.hpp"

#include <algorithm>

#include "probes/gpu/containers.hpp"

namespace wavelens::opencl {
namespace {

struct Gate {
  uint64_t number;
  cl_event event;  // null once it is open
  uint64_t opening;
};

Gate gates[64];  // under objects_lock
std::atomic<uint64_t> gate_count;

Gate& slot_of(uint64_t number) {
  return gates[number % std::size(gates)];
}

Gate* find_closed(cl_event event) {
  Gate* gate =
      std::find_if(std::begin(gates), std::end(gates), [&](const Gate& each) { return each.event == event; });
  return event == nullptr || gate == std::end(gates) ? nullptr : gate;
}

cl_event create_gate(cl_context context, cl_int* error) {
  const TracedCall call = minor_call("clCreateUserEvent");
  cl_event event = next(context).clCreateUserEvent(context, error);
  const gpu::Locked locked(tracer, objects_lock);
  if (Gate* released = find_closed(event)) released->event = nullptr;
  const uint64_t number = ++gate_count;
  slot_of(number) = {number, event, 0};
  return event;
}

cl_int open_gate(cl_event event, cl_int status) {
  const TracedCall call = minor_call("clSetUserEventStatus");
  if (const gpu::Locked locked(tracer, objects_lock); Gate* gate = find_closed(event))
    *gate = {gate->number, nullptr, tracer.host().ticks()};
  return next(event).clSetUserEventStatus(event, status);
}

}  // namespace

bool has_made_gates() {
  return gate_count.load(std::memory_order_relaxed) != 0;
}

uint64_t closed_gate_among(std::span<const cl_event> waits) {
  if (!has_made_gates() || waits.data() == nullptr) return 0;
  const gpu::Locked locked(tracer, objects_lock);
  for (cl_event event : waits) {
    if (const Gate* gate = find_closed(event)) return gate->number;
  }
  return 0;
}

uint64_t opening_of(uint64_t gate) {
  if (gate == 0) return 0;
  const gpu::Locked locked(tracer, objects_lock);
  return slot_of(gate).number == gate ? slot_of(gate).opening : 0;
}

void add_gate_hooks(cl_icd_dispatch& hooks) {
  hooks.clCreateUserEvent = create_gate;
  hooks.clSetUserEventStatus = open_gate;
}

}  // namespace wavelens::opencl
