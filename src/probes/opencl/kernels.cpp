#include <array>

#include "probes/opencl/commands.hpp"

namespace wavelens::opencl {
namespace {

using Sizes = std::array<size_t, 3>;

gpu::NamePool names;

// Asked at each launch, since a kernel's handle may by then be another's.
std::string_view name_of(cl_kernel kernel) {
  const auto get_info = next(kernel).clGetKernelInfo;
  char usual[512];
  size_t size = 0;
  char* text = usual;
  if (get_info(kernel, CL_KERNEL_FUNCTION_NAME, sizeof usual, usual, &size) != CL_SUCCESS) {
    if (get_info(kernel, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &size) != CL_SUCCESS) return {};
    text = static_cast<char*>(std::calloc(size + 1, 1));
    if (text == nullptr) return {};
    get_info(kernel, CL_KERNEL_FUNCTION_NAME, size, text, nullptr);
  }
  const gpu::Locked locked(tracer, objects_lock);
  const std::string_view name = names.keep({text, strnlen(text, size)});
  if (text != usual) std::free(text);
  return name;
}

// Where neither the launch nor the kernel gives the size of a block, the driver chooses and does not tell.
Command describe_launch(cl_kernel kernel, const Queue* queue, cl_uint dimensions, const size_t* global,
                        const size_t* local) {
  Command command = Command::kernel(name_of(kernel));
  if (queue == nullptr) return command;
  const Device* device = queue->device;
  const auto property = [&]<class Value>(cl_kernel_work_group_info what, Value otherwise) {
    return ask(otherwise, next(kernel).clGetKernelWorkGroupInfo, kernel, queue->device_id, what);
  };
  gpu::Launch& launch = command.launch;
  launch.shared_bytes = property(CL_KERNEL_LOCAL_MEM_SIZE, int64_t{-1});
  launch.scratch_bytes = property(CL_KERNEL_PRIVATE_MEM_SIZE, int64_t{-1});

  const Sizes required = local == nullptr ? property(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, Sizes{}) : Sizes{};
  if (local == nullptr) local = required.data();
  for (cl_uint i = 0; i < 3 && local[0] != 0 && global != nullptr; ++i) {
    const size_t block = i < dimensions ? std::max<size_t>(local[i], 1) : 1;
    launch.block[i] = static_cast<int64_t>(block);
    launch.grid[i] = static_cast<int64_t>(i < dimensions ? (global[i] + block - 1) / block : 1);
  }
  if (device->core.threads != 0) {
    constexpr cl_kernel_work_group_info kRegisterCountIntel = 0x425B;
    const cl_uint registers = property(kRegisterCountIntel, 0U);
    if (registers != 0) launch.registers = registers;
    launch.occupancy_percent = gpu::intel_occupancy_percent(
        launch, device->core, property(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, int64_t{0}));
  }
  return command;
}

cl_int launch_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                    const size_t* global, const size_t* local, cl_uint count, const cl_event* waits,
                    cl_event* event) {
  Submission call("clEnqueueNDRangeKernel", queue, {waits, count}, event);
  return call.finish(next(queue).clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                        count, waits, call.event()),
                     [&] { return describe_launch(kernel, call.queue(), dimensions, global, local); });
}

cl_int launch_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* waits,
                   cl_event* event) {
  constexpr size_t kOne = 1;
  Submission call("clEnqueueTask", queue, {waits, count}, event);
  return call.finish(next(queue).clEnqueueTask(queue, kernel, count, waits, call.event()),
                     [&] { return describe_launch(kernel, call.queue(), 1, &kOne, &kOne); });
}

cl_int launch_native(cl_command_queue queue, void (*function)(void*), void* arguments, size_t size,
                     cl_uint buffer_count, const cl_mem* buffers, const void** places, cl_uint count,
                     const cl_event* waits, cl_event* event) {
  Submission call("clEnqueueNativeKernel", queue, {waits, count}, event);
  return call.finish(next(queue).clEnqueueNativeKernel(queue, function, arguments, size, buffer_count,
                                                       buffers, places, count, waits, call.event()),
                     [] { return Command::kernel("[native kernel]"); });
}

}  // namespace

void add_kernel_hooks(cl_icd_dispatch& hooks) {
  hooks.clEnqueueNDRangeKernel = launch_range;
  hooks.clEnqueueTask = launch_task;
  hooks.clEnqueueNativeKernel = launch_native;
}

}  // namespace wavelens::opencl
