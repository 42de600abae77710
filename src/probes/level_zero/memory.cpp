// Allocations, and modules.

#include "probes/level_zero/memory.hpp"

#include "probes/level_zero/runs.hpp"
#include "probes/level_zero/stalls.hpp"

namespace wavelens::level_zero {
namespace {

using gpu::MemoryKind;

struct Image {
  int64_t pixel_bytes;  // 0 if unknown
  int64_t pixels;
};

gpu::HandleMap<Image> images;

// The layouts that follow these are for video, and have planes.
int64_t pixel_bytes(ze_image_format_layout_t layout) {
  constexpr uint8_t kBytes[] = {1, 2, 4, 2, 4, 4, 8, 8, 16, 4, 4, 2, 2, 2};
  static_assert(std::size(kBytes) == ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4 + 1);
  return layout < std::size(kBytes) ? kBytes[layout] : 0;
}

// Memory that names no device is shown with the driver's first.
gpu::DeviceKey key_of(ze_context_handle_t handle, ze_device_handle_t device) {
  if (const Context* context = context_of(handle);
      device == nullptr && context != nullptr && context->driver != nullptr) {
    uint32_t count = 1;
    api.zeDeviceGet(context->driver, &count, &device);
  }
  static gpu::DeviceKey latest = 0;
  if (const Device* known = device_of(device)) latest = known->key;
  return latest;
}

void note_allocation(OpenCall& open, gpu::DeviceKey device, MemoryKind kind, const void* block,
                     int64_t bytes) {
  open.call.bytes = bytes;
  gpu::Delivery(tracer).add_allocation({open.call.correlation, 0, 0, device}, kind,
                                       reinterpret_cast<uintptr_t>(block), bytes);
}

// Before the driver can give the address to another thread.
void note_free(const OpenCall& open, const void* block) {
  if (block != nullptr)
    gpu::Delivery(tracer).add_free({open.call.correlation}, reinterpret_cast<uintptr_t>(block));
}

template <MemoryKind Kind, class Params>
void after_allocation(Params& params, OpenCall& open, bool has_succeeded) {
  if (!has_succeeded) return;
  ze_device_handle_t device = nullptr;
  if constexpr (Kind != MemoryKind::kPinned) device = *params.phDevice;
  note_allocation(open, key_of(*params.phContext, device), Kind, **params.ppptr, *params.psize);
}

void after_physical(ze_physical_mem_create_params_t& params, OpenCall& open, bool has_succeeded) {
  if (!has_succeeded) return;
  const MemoryKind kind = *params.phDevice == nullptr ? MemoryKind::kPinned : MemoryKind::kDevice;
  note_allocation(open, key_of(*params.phContext, *params.phDevice), kind, **params.pphPhysicalMemory,
                  (*params.pdesc)->size);
}

void after_image(ze_image_create_params_t& params, OpenCall& open, bool has_succeeded) {
  Image* image = has_succeeded ? images.find_or_add(**params.pphImage) : nullptr;
  if (image == nullptr) return;
  const ze_image_desc_t& shape = **params.pdesc;
  *image = {pixel_bytes(shape.format.layout), static_cast<int64_t>(shape.width)};
  for (const uint32_t extent : {shape.height, shape.depth, shape.arraylevels})
    image->pixels *= std::max(extent, 1U);
  note_allocation(open, key_of(*params.phContext, *params.phDevice), MemoryKind::kDevice, **params.pphImage,
                  image_bytes(**params.pphImage, nullptr));
}

void before_image_goes(ze_image_destroy_params_t& params, OpenCall& open) {
  images.erase(*params.phImage);
  note_free(open, *params.phImage);
}

void after_module(ze_module_create_params_t& params, OpenCall& open, bool has_succeeded) {
  if (!has_succeeded) return;
  const ze_module_desc_t& module = **params.pdesc;
  gpu::Delivery(tracer).add_code_object(
      {open.call.correlation, 0, 0, key_of(*params.phContext, *params.phDevice)},
      module.format == ZE_MODULE_FORMAT_IL_SPIRV ? "SPIR-V" : "native binary", module.inputSize);
  sample_module(**params.pphModule, *params.phContext, *params.phDevice);
}

template <class Params>
void after_context(Params& params, OpenCall&, bool has_succeeded) {
  if (Context* context = has_succeeded ? context_of(**params.pphContext) : nullptr)
    context->driver = *params.phDriver;
}

}  // namespace

int64_t image_bytes(ze_image_handle_t image, const ze_image_region_t* region) {
  const Image* known = images.find(image);
  if (known == nullptr || known->pixel_bytes == 0) return -1;
  if (region == nullptr) return known->pixel_bytes * known->pixels;
  return known->pixel_bytes * region->width * std::max(region->height, 1U) * std::max(region->depth, 1U);
}

void watch_memory() {
  constexpr Recorded kHow = Recorded::kWithWork;
  const auto before_free = [](auto& params, OpenCall& open) { note_free(open, *params.pptr); };
  watch<ze_mem_alloc_device_params_t>("zeMemAllocDevice", kHow,
                                      {nullptr, after_allocation<MemoryKind::kDevice>});
  watch<ze_mem_alloc_host_params_t>("zeMemAllocHost", kHow, {nullptr, after_allocation<MemoryKind::kPinned>});
  watch<ze_mem_alloc_shared_params_t>("zeMemAllocShared", kHow,
                                      {nullptr, after_allocation<MemoryKind::kManaged>});
  watch<ze_mem_free_params_t>("zeMemFree", kHow, {before_free});
  watch<ze_mem_free_ext_params_t>("zeMemFreeExt", kHow, {before_free});
  watch<ze_physical_mem_create_params_t>("zePhysicalMemCreate", kHow, {nullptr, after_physical});
  watch<ze_physical_mem_destroy_params_t>("zePhysicalMemDestroy", kHow, {[](auto& params, OpenCall& open) {
                                            note_free(open, *params.phPhysicalMemory);
                                          }});
  watch<ze_image_create_params_t>("zeImageCreate", kHow, {nullptr, after_image});
  watch<ze_image_destroy_params_t>("zeImageDestroy", kHow, {before_image_goes});
  watch<ze_module_create_params_t>("zeModuleCreate", kHow, {nullptr, after_module});
  watch<ze_context_create_params_t>("zeContextCreate", Recorded::kWithAllCalls, {nullptr, after_context});
  watch<ze_context_create_ex_params_t>("zeContextCreateEx", Recorded::kWithAllCalls,
                                       {nullptr, after_context});
}

}  // namespace wavelens::level_zero
