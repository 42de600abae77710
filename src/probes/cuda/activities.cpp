// Records are read through the structures of CUDA 12.0. Later versions only add fields to their ends.

#include "probes/cuda/activities.hpp"

#include <cupti.h>

namespace wavelens::cuda {
namespace {

template <class Record>
gpu::Work work_of(const Record& record, ring::Category category, std::string_view name) {
  return {category,
          name,
          record.correlationId,
          static_cast<int64_t>(record.start),
          static_cast<int64_t>(record.end),
          record.deviceId,
          record.streamId};
}

std::string_view direction(uint8_t copy_kind) {
  switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return "host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return "device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
      return "device to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return "host to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return "peer to peer";
    default:
      return "copy";
  }
}

void add_kernel(const CUpti_ActivityKernel9& kernel, gpu::Tracer::Delivery& delivery) {
  using ring::ValueName;
  const ring::SpanValue values[] = {
      {ValueName::kGridX, kernel.gridX},
      {ValueName::kGridY, kernel.gridY},
      {ValueName::kGridZ, kernel.gridZ},
      {ValueName::kBlockX, kernel.blockX},
      {ValueName::kBlockY, kernel.blockY},
      {ValueName::kBlockZ, kernel.blockZ},
      {ValueName::kRegisters, kernel.registersPerThread},
      {ValueName::kSharedBytes, int64_t{kernel.staticSharedMemory} + kernel.dynamicSharedMemory},
  };
  gpu::Work work =
      work_of(kernel, ring::Category::kKernel, kernel.name != nullptr ? kernel.name : "[unnamed kernel]");
  work.values = values;
  delivery.add(work);
}

template <class Record>
void add_transfer(const Record& record, ring::Category category, std::string_view name,
                  gpu::Tracer::Delivery& delivery) {
  gpu::Work work = work_of(record, category, name);
  work.bytes = static_cast<int64_t>(record.bytes);
  delivery.add(work);
}

template <class Record>
void add_copy(const Record& copy, gpu::Tracer::Delivery& delivery) {
  add_transfer(copy, ring::Category::kCopy, direction(copy.copyKind), delivery);
}

}  // namespace

void translate(const CUpti_Activity& record, gpu::Tracer::Delivery& delivery) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return add_kernel(reinterpret_cast<const CUpti_ActivityKernel9&>(record), delivery);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return add_copy(reinterpret_cast<const CUpti_ActivityMemcpy5&>(record), delivery);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return add_copy(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record), delivery);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return add_transfer(reinterpret_cast<const CUpti_ActivityMemset4&>(record), ring::Category::kMemset,
                          "memset", delivery);
    default:
      return;
  }
}

}  // namespace wavelens::cuda
