// Records are read through the structures of CUDA 12.0. Later versions only add fields to their ends.

#include "probes/cuda/activities.hpp"

#include <cupti.h>

namespace wavelens::cuda {
namespace {

template <class Record>
gpu::Work work_of(const Record& record) {
  return {record.correlationId, static_cast<int64_t>(record.start), static_cast<int64_t>(record.end),
          ring::other_device(record.deviceId), record.streamId};
}

gpu::Direction direction(uint8_t copy_kind) {
  switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return gpu::Direction::kToDevice;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return gpu::Direction::kToHost;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
      return gpu::Direction::kInDevice;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return gpu::Direction::kInHost;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return gpu::Direction::kToPeer;
    default:
      return gpu::Direction::kUnknown;
  }
}

void add_kernel(const CUpti_ActivityKernel9& kernel, gpu::Delivery& delivery) {
  const gpu::Launch launch{.grid = {kernel.gridX, kernel.gridY, kernel.gridZ},
                           .block = {kernel.blockX, kernel.blockY, kernel.blockZ},
                           .registers = kernel.registersPerThread,
                           .shared_bytes = int64_t{kernel.staticSharedMemory} + kernel.dynamicSharedMemory};
  delivery.add_kernel(work_of(kernel), kernel.name != nullptr ? kernel.name : "", launch);
}

template <class Record>
void add_copy(const Record& copy, gpu::Delivery& delivery) {
  delivery.add_copy(work_of(copy), direction(copy.copyKind), static_cast<int64_t>(copy.bytes),
                    gpu::HostMemory::kUnknownOrNone);
}

void add_memset(const CUpti_ActivityMemset4& fill, gpu::Delivery& delivery) {
  delivery.add_memset(work_of(fill), static_cast<int64_t>(fill.bytes));
}

}  // namespace

void translate(const CUpti_Activity& record, gpu::Delivery& delivery) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return add_kernel(reinterpret_cast<const CUpti_ActivityKernel9&>(record), delivery);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return add_copy(reinterpret_cast<const CUpti_ActivityMemcpy5&>(record), delivery);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return add_copy(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record), delivery);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return add_memset(reinterpret_cast<const CUpti_ActivityMemset4&>(record), delivery);
    default:
      return;
  }
}

}  // namespace wavelens::cuda
