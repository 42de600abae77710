#include "probes/cuda/devices.hpp"

#include <dlfcn.h>

#include "probes/cuda/library.hpp"

namespace wavelens::cuda {
namespace {

constexpr uint32_t kMostDevices = 256;

struct Entry {
  std::atomic<bool> is_claimed;
  std::atomic<bool> is_known;
  Device device;
};

constinit Entry entries[kMostDevices] = {};
constinit std::atomic<uint32_t> first_in_use = 0;

Device ask_driver(decltype(&cuDeviceGetAttribute) get_attribute, CUdevice handle) {
  const auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    get_attribute(&value, attribute, handle);
    return value;
  };
  constexpr int64_t kSchedulers = 4;
  const int64_t warp = std::max(get(CU_DEVICE_ATTRIBUTE_WARP_SIZE), 1);
  return {ring::pci_device(get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID), get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                           get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)),
          {.wave_size = warp,
           .waves = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / warp,
           .blocks = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
           .partitions = kSchedulers,
           .registers = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) / kSchedulers / warp,
           .register_granule = 8,
           .shared_bytes = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
           .shared_granule = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 8 ? 128 : 256,
           .shared_overhead = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)}};
}

}  // namespace

void learn_device(void* driver, uint32_t ordinal) {
  if (ordinal >= kMostDevices || entries[ordinal].is_claimed.exchange(true)) return;
  const auto get_attribute =
      reinterpret_cast<decltype(&cuDeviceGetAttribute)>(dlsym(driver, "cuDeviceGetAttribute"));
  const auto get_name = reinterpret_cast<decltype(&cuDeviceGetName)>(dlsym(driver, "cuDeviceGetName"));
  if (get_attribute == nullptr || get_name == nullptr) return;

  const bool was_quiet = tracer.host().set_quiet(true);  // these calls are not the program's
  char model[128] = {};
  get_name(model, sizeof model - 1, static_cast<CUdevice>(ordinal));
  entries[ordinal].device = ask_driver(get_attribute, static_cast<CUdevice>(ordinal));
  tracer.host().set_quiet(was_quiet);

  entries[ordinal].is_known = true;
  if (!entries[first_in_use].is_known) first_in_use = ordinal;
  tracer.describe_device(entries[ordinal].device.key, model);
}

const Device& device_of(uint32_t ordinal) {
  return entries[ordinal < kMostDevices && entries[ordinal].is_known ? ordinal : first_in_use.load()].device;
}

}  // namespace wavelens::cuda
