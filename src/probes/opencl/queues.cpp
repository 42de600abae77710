// Only a queue with profiling stamps its commands. So every queue gets it, and the program is not told.

#include "probes/opencl/queues.hpp"

#include "probes/opencl/commands.hpp"

namespace wavelens::opencl {
namespace {

using Properties = gpu::Vector<cl_queue_properties>;

constexpr cl_command_queue_properties kProfiling = CL_QUEUE_PROFILING_ENABLE;

gpu::HandleMap<Queue> queues;
uint32_t queue_count = 0;

Queue* note_queue(cl_command_queue id, bool hides_profiling, const cl_queue_properties* asked_for = nullptr,
                  size_t count = 0) {
  if (id == nullptr) return nullptr;
  const gpu::Aside aside(tracer);
  const auto get_info = next(id).clGetCommandQueueInfo;
  cl_device_id device_id = ask<cl_device_id>(nullptr, get_info, id, CL_QUEUE_DEVICE);
  Device* device = device_of(device_id);
  const auto bits = ask<cl_command_queue_properties>(0, get_info, id, CL_QUEUE_PROPERTIES);
  finish_before_drivers_do();

  const gpu::Locked locked(tracer, objects_lock);
  Queue* queue = device == nullptr ? nullptr : queues.find_or_add(id);
  if (queue == nullptr) return nullptr;
  if (queue->number == 0) queue->number = ++queue_count;
  queue->device_id = device_id;
  queue->device = device;
  queue->is_out_of_order = (bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  queue->has_profiling = (bits & kProfiling) != 0;
  queue->hides_profiling = hides_profiling;
  queue->asked_for.clear();
  for (const cl_queue_properties word : std::span(asked_for, count)) queue->asked_for.push(word);
  return queue;
}

bool hides_profiling(cl_command_queue id) {
  const gpu::Locked locked(tracer, objects_lock);
  const Queue* queue = queues.find(id);
  return queue != nullptr && queue->hides_profiling;
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties bits,
                              cl_int* error) {
  const TracedCall call = minor_call("clCreateCommandQueue");
  const auto create = next(context).clCreateCommandQueue;
  cl_command_queue id =
      (bits & kProfiling) != 0 ? nullptr : create(context, device, bits | kProfiling, error);
  const bool is_hidden = id != nullptr;
  if (!is_hidden) id = create(context, device, bits, error);
  note_queue(id, is_hidden);
  return id;
}

// A list of properties, with profiling added.
struct ProfilingList {
  explicit ProfilingList(const cl_queue_properties* list) {
    size_t bits_at = 0;
    for (; list != nullptr && list[original_size] != 0; original_size += 2) {
      if (original_size + 5 > std::size(words)) return;
      std::copy_n(list + original_size, 2, words + original_size);
      if (list[original_size] == CL_QUEUE_PROPERTIES) bits_at = original_size + 1;
    }
    if (bits_at == 0) bits_at = original_size + 1;
    original_size += list == nullptr ? 0 : 1;
    is_needed = (words[bits_at] & (kProfiling | CL_QUEUE_ON_DEVICE)) == 0;
    words[bits_at - 1] = CL_QUEUE_PROPERTIES;
    words[bits_at] |= kProfiling;
  }

  cl_queue_properties words[64] = {};
  size_t original_size = 0;
  bool is_needed = false;
};

// Asked for a queue's properties, PoCL returns a list of only the terminator, and NVIDIA's driver does not.
bool returns_empty_list(cl_context context, cl_device_id device, const cl_queue_properties* empty) {
  const cl_icd_dispatch& driver = next(context);
  cl_command_queue trial = driver.clCreateCommandQueueWithProperties(context, device, empty, nullptr);
  size_t size = 0;
  if (trial == nullptr) return true;
  driver.clGetCommandQueueInfo(trial, CL_QUEUE_PROPERTIES_ARRAY, 0, nullptr, &size);
  driver.clReleaseCommandQueue(trial);
  return size != 0;
}

cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                              const cl_queue_properties* list, cl_int* error) {
  const TracedCall call = minor_call("clCreateCommandQueueWithProperties");
  const auto create = next(context).clCreateCommandQueueWithProperties;
  const ProfilingList profiling(list);
  cl_command_queue id = profiling.is_needed ? create(context, device, profiling.words, error) : nullptr;
  const bool is_hidden = id != nullptr;
  if (!is_hidden) id = create(context, device, list, error);
  size_t count = is_hidden ? profiling.original_size : 0;
  if (count == 1 && !returns_empty_list(context, device, list)) count = 0;
  note_queue(id, is_hidden, list, count);
  return id;
}

cl_int set_queue_property(cl_command_queue id, cl_command_queue_properties bits, cl_bool is_on,
                          cl_command_queue_properties* old_bits) {
  const TracedCall call = minor_call("clSetCommandQueueProperty");
  const bool was_hidden = hides_profiling(id);
  const cl_int error =
      next(id).clSetCommandQueueProperty(id, is_on != 0 ? bits : bits & ~kProfiling, is_on, old_bits);
  if (error != CL_SUCCESS) return error;
  if (was_hidden && old_bits != nullptr) *old_bits &= ~kProfiling;
  note_queue(id, (bits & kProfiling) != 0 ? is_on == 0 : was_hidden);
  return error;
}

cl_int give_asked_for(cl_command_queue id, size_t size, void* value, size_t* size_out) {
  const gpu::Locked locked(tracer, objects_lock);
  const Properties& list = queues.find(id)->asked_for;
  const size_t bytes = list.size() * sizeof(cl_queue_properties);
  if (value != nullptr && size < bytes) return CL_INVALID_VALUE;
  if (value != nullptr && bytes != 0) std::memcpy(value, list.begin(), bytes);
  if (size_out != nullptr) *size_out = bytes;
  return CL_SUCCESS;
}

cl_int get_queue_info(cl_command_queue id, cl_command_queue_info what, size_t size, void* value,
                      size_t* size_out) {
  const TracedCall call = minor_call("clGetCommandQueueInfo");
  const auto get_info = next(id).clGetCommandQueueInfo;
  if (what == CL_QUEUE_REFERENCE_COUNT) collect_now();
  if (size_t ours = 0; what == CL_QUEUE_PROPERTIES_ARRAY && hides_profiling(id)) {
    const cl_int error = get_info(id, what, 0, nullptr, &ours);
    return error != CL_SUCCESS ? error : give_asked_for(id, size, value, size_out);
  }
  const cl_int error = get_info(id, what, size, value, size_out);
  if (error == CL_SUCCESS && what == CL_QUEUE_PROPERTIES && value != nullptr && hides_profiling(id))
    *static_cast<cl_command_queue_properties*>(value) &= ~kProfiling;
  return error;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info what, size_t size, void* value,
                          size_t* size_out) {
  const TracedCall call = minor_call("clGetEventProfilingInfo");
  const cl_icd_dispatch& driver = next(event);
  if (hides_profiling(ask<cl_command_queue>(nullptr, driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)))
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  return driver.clGetEventProfilingInfo(event, what, size, value, size_out);
}

// An event holds its queue and context, so those that have served their purpose go first.

cl_int release_queue(cl_command_queue id) {
  const TracedCall call = minor_call("clReleaseCommandQueue");
  collect_now();
  return next(id).clReleaseCommandQueue(id);
}

cl_int release_context(cl_context context) {
  const TracedCall call = minor_call("clReleaseContext");
  collect_now();
  return next(context).clReleaseContext(context);
}

cl_int get_context_info(cl_context context, cl_context_info what, size_t size, void* value,
                        size_t* size_out) {
  const TracedCall call = minor_call("clGetContextInfo");
  if (what == CL_CONTEXT_REFERENCE_COUNT) collect_now();
  return next(context).clGetContextInfo(context, what, size, value, size_out);
}

}  // namespace

Queue* find_queue(cl_command_queue id) {
  return queues.find(id);
}

Queue* adopt_queue(cl_command_queue id) {
  if (const gpu::Locked locked(tracer, objects_lock); Queue* known = queues.find(id)) return known;
  return note_queue(id, false);
}

void add_queue_hooks(cl_icd_dispatch& hooks) {
  hooks.clCreateCommandQueue = create_queue;
  hooks.clCreateCommandQueueWithProperties = create_queue_with_properties;
  hooks.clSetCommandQueueProperty = set_queue_property;
  hooks.clGetCommandQueueInfo = get_queue_info;
  hooks.clGetEventProfilingInfo = get_profiling_info;
  hooks.clReleaseCommandQueue = release_queue;
  hooks.clReleaseContext = release_context;
  hooks.clGetContextInfo = get_context_info;
}

}  // namespace wavelens::opencl
