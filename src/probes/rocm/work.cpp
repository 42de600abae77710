#include "probes/rocm/work.hpp"

#include <bit>

#include "probes/gpu/containers.hpp"
#include "probes/gpu/delivery.hpp"
#include "probes/rocm/agents.hpp"
#include "probes/rocm/calls.hpp"
#include "probes/rocm/detail.hpp"

namespace wavelens::rocm {
namespace {

using gpu::Direction;
using gpu::HostMemory;
using Dispatch = rocprofiler_buffer_tracing_kernel_dispatch_record_t;
using Copy = rocprofiler_buffer_tracing_memory_copy_record_t;
using Symbol = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;

constexpr size_t kBufferBytes = size_t{4} << 20;
constexpr size_t kWatermark = kBufferBytes / 2;

// By the SDK's number. Work may outlive its code object, so none is removed.
constinit gpu::HandleMap<Kernel> kernels;
constinit gpu::NamePool names;
constinit std::atomic<uint64_t> dropped_so_far = 0;

void add_kernel(const Symbol& symbol) {
  std::string_view name = symbol.kernel_name == nullptr ? "" : symbol.kernel_name;
  if (name.ends_with(".kd")) name.remove_suffix(3);  // the symbol is that of its descriptor
  const Locked locked;
  if (Kernel* kernel = kernels.find_or_add(reinterpret_cast<const void*>(symbol.kernel_id)))
    *kernel = {names.keep(name),
               {symbol.arch_vgpr_count, symbol.accum_vgpr_count, symbol.sgpr_count},
               symbol.code_object_id};
}

void on_code_object(const Callback& callback) {
  if (detail.on_code_object != nullptr && callback.operation == ROCPROFILER_CODE_OBJECT_LOAD && is_ready())
    detail.on_code_object(callback.as<CodeObject>(), callback.is_entry);
  if (!callback.is_entry || !is_ready()) return;
  if (callback.operation == ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER)
    return add_kernel(callback.as<Symbol>());
  const auto& object = callback.as<CodeObject>();
  if (const Gpu* device = use_gpu(object.rocp_agent)) {
    gpu::Delivery(tracer).add_code_object({.correlation = open_correlation(), .device = device->key},
                                          object.uri == nullptr ? "" : object.uri,
                                          static_cast<int64_t>(object.load_size));
  }
}

template <class Record>
Cause cause_in(const Record& record) {
  return std::bit_cast<Cause>(record.correlation_id.external.value);
}

template <class Record>
gpu::Work work_of(const Record& record, const Gpu& device, uint64_t queue) {
  return {cause_in(record).correlation(record.correlation_id.internal),
          static_cast<int64_t>(record.start_timestamp), static_cast<int64_t>(record.end_timestamp),
          device.key, static_cast<uint32_t>(queue)};
}

HostMemory host_side(const Cause& cause, Direction direction) {
  const bool has_one = direction == Direction::kToDevice || direction == Direction::kToHost;
  return has_one && cause.distance != 0 ? static_cast<HostMemory>(cause.host) : HostMemory::kUnknownOrNone;
}

// The SDK's grid counts threads.
gpu::Launch launch_of(const rocprofiler_kernel_dispatch_info_t& info) {
  const auto blocks = [](int64_t threads, int64_t block) {
    return block == 0 ? -1 : (threads + block - 1) / block;
  };
  const rocprofiler_dim3_t& grid = info.grid_size;
  const rocprofiler_dim3_t& block = info.workgroup_size;
  return {.grid = {blocks(grid.x, block.x), blocks(grid.y, block.y), blocks(grid.z, block.z)},
          .block = {block.x, block.y, block.z},
          .shared_bytes = info.group_segment_size,
          .scratch_bytes = info.private_segment_size};
}

// HIP does memsets, and the copies that no DMA engine takes, with kernels of its own.
void deliver(gpu::Delivery& delivery, const Dispatch& record) {
  const rocprofiler_kernel_dispatch_info_t& info = record.dispatch_info;
  const Gpu* device = use_gpu(info.agent_id);
  if (device == nullptr) return tracer.count_dropped(1);
  const gpu::Work work = work_of(record, *device, info.queue_id.handle);
  const Kernel kernel = find_kernel(info.kernel_id);
  const Cause cause = cause_in(record);
  if (cause.is_memset && kernel.name.starts_with("__amd_rocclr_fill"))
    return delivery.add_memset(work, cause.known_bytes());
  if (cause.is_copy && kernel.name.starts_with("__amd_rocclr_copy")) {
    const auto direction = static_cast<Direction>(cause.direction);
    return delivery.add_copy(work, direction, cause.known_bytes(), host_side(cause, direction));
  }
  gpu::Launch launch = launch_of(info);
  complete_launch(launch, kernel.registers, *device);
  delivery.add_kernel(work, kernel.name, launch);
}

Direction direction_of(const Copy& record) {
  switch (record.operation) {
    case ROCPROFILER_MEMORY_COPY_HOST_TO_HOST:
      return Direction::kInHost;
    case ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE:
      return Direction::kToDevice;
    case ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST:
      return Direction::kToHost;
    case ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE:
      return record.src_agent_id.handle == record.dst_agent_id.handle ? Direction::kInDevice
                                                                      : Direction::kToPeer;
    default:
      return Direction::kUnknown;
  }
}

// A DMA engine's copies belong to no queue, and go on queue 0.
void deliver(gpu::Delivery& delivery, const Copy& record) {
  const Gpu* device = use_gpu(record.src_agent_id);
  if (device == nullptr) device = use_gpu(record.dst_agent_id);
  if (device == nullptr) device = use_current_gpu();
  if (device == nullptr) return tracer.count_dropped(1);
  const Direction direction = direction_of(record);
  delivery.add_copy(work_of(record, *device, 0), direction, static_cast<int64_t>(record.bytes),
                    host_side(cause_in(record), direction));
}

// On the SDK's thread. It gives the count of drops since the start.
void on_records(rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_record_header_t** headers,
                size_t count, void*, uint64_t dropped) {
  if (!is_ready()) return;
  if (dropped > dropped_so_far) tracer.count_dropped(dropped - dropped_so_far.exchange(dropped));
  gpu::Delivery delivery(tracer);
  for (const rocprofiler_record_header_t* header : std::span(headers, count)) {
    if (header->category != ROCPROFILER_BUFFER_CATEGORY_TRACING) continue;
    if (header->kind == ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH)
      deliver(delivery, *static_cast<const Dispatch*>(header->payload));
    if (header->kind == ROCPROFILER_BUFFER_TRACING_MEMORY_COPY)
      deliver(delivery, *static_cast<const Copy*>(header->payload));
  }
}

}  // namespace

Kernel find_kernel(uint64_t number) {
  const Locked locked;
  const Kernel* kernel = kernels.find(reinterpret_cast<const void*>(number));
  return kernel == nullptr ? Kernel{} : *kernel;
}

bool trace_work() {
  rocprofiler_tracing_operation_t operations[] = {ROCPROFILER_CODE_OBJECT_LOAD,
                                                  ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER};
  const auto collect = [](rocprofiler_buffer_tracing_kind_t kind) {
    return succeeded(sdk.configure_buffer_tracing_service(sdk.work, kind, nullptr, 0, sdk.buffer));
  };
  return subscribe(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, on_code_object, operations) &&
         succeeded(sdk.create_buffer(sdk.work, kBufferBytes, kWatermark, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                     on_records, nullptr, &sdk.buffer)) &&
         collect(ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH) &&
         collect(ROCPROFILER_BUFFER_TRACING_MEMORY_COPY);
}

}  // namespace wavelens::rocm
