#include "probes/opencl/devices.hpp"

#include <array>

#include "probes/gpu/containers.hpp"

namespace wavelens::opencl {
namespace {

// Vendors' queries, which not every release of the headers has.
constexpr cl_device_info kPciBusInfoKhr = 0x410F;
constexpr cl_device_info kPciBusNv = 0x4008;
constexpr cl_device_info kPciSlotNv = 0x4009;
constexpr cl_device_info kPciDomainNv = 0x400A;
constexpr cl_device_info kTopologyAmd = 0x4037;
constexpr cl_device_info kBoardNameAmd = 0x4038;
constexpr cl_device_info kUnitsPerCoreIntel = 0x4254;
constexpr cl_device_info kThreadsPerUnitIntel = 0x4255;

constexpr cl_uint kNvidia = 0x10DE;
constexpr cl_uint kAmd = 0x1002;
constexpr cl_uint kIntel = 0x8086;

constexpr cl_uint kNone = ~cl_uint{0};
constexpr size_t kMostDevices = 256;

using Name = std::array<char, 256>;

gpu::HandleMap<Device> devices;

template <class Value>
Value ask_device(cl_device_id id, cl_device_info what, Value otherwise) {
  return ask(otherwise, next(id).clGetDeviceInfo, id, what);
}

// 0 if it has none.
gpu::DeviceKey address_of(cl_device_id id, cl_uint vendor) {
  const auto [domain, bus, device, function] = ask_device(id, kPciBusInfoKhr, std::array{kNone, 0U, 0U, 0U});
  if (domain != kNone) return ring::pci_device(domain, bus, device, function);
  if (const cl_uint nv_bus = vendor == kNvidia ? ask_device(id, kPciBusNv, kNone) : kNone; nv_bus != kNone) {
    const cl_uint slot = ask_device(id, kPciSlotNv, 0U);
    return ring::pci_device(ask_device(id, kPciDomainNv, 0U), nv_bus, slot >> 3, slot & 7);
  }
  struct Topology {
    cl_uint type;
    uint8_t unused[17], bus, device, function;
  };
  constexpr cl_uint kPciTopology = 1;
  const Topology amd = vendor == kAmd ? ask_device(id, kTopologyAmd, Topology{}) : Topology{};
  return amd.type == kPciTopology ? ring::pci_device(0, amd.bus, amd.device, amd.function) : 0;
}

size_t index_in_platform(cl_device_id id) {
  cl_platform_id platform = ask_device<cl_platform_id>(id, CL_DEVICE_PLATFORM, nullptr);
  cl_device_id all[kMostDevices] = {};
  next(id).clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, kMostDevices, all, nullptr);
  return std::find(std::begin(all), std::end(all), id) - all;
}

cl_device_id whole_device_of(cl_device_id id) {
  while (cl_device_id parent = ask_device<cl_device_id>(id, CL_DEVICE_PARENT_DEVICE, nullptr)) id = parent;
  return id;
}

Device describe(cl_device_id id) {
  const cl_uint vendor = ask_device(id, CL_DEVICE_VENDOR_ID, 0U);
  Name name = vendor == kAmd ? ask_device(id, kBoardNameAmd, Name{}) : Name{};
  if (name[0] == 0) name = ask_device(id, CL_DEVICE_NAME, Name{});
  name.back() = 0;

  Device device{id, address_of(id, vendor)};
  if (device.key == 0) device.key = gpu::device_named(name.data(), index_in_platform(id));
  if (vendor == kIntel) {
    device.core = {int64_t{ask_device(id, kUnitsPerCoreIntel, 0U)} * ask_device(id, kThreadsPerUnitIntel, 0U),
                   ask_device(id, CL_DEVICE_LOCAL_MEM_SIZE, int64_t{0})};
  }
  tracer.describe_device(device.key, name.data());
  return device;
}

}  // namespace

// A part of a device counts as the whole, whose handle, unlike the part's, is never used again for another.
Device* device_of(cl_device_id id) {
  if (id == nullptr) return nullptr;
  const gpu::Aside aside(tracer);
  id = whole_device_of(id);
  if (const gpu::Locked locked(tracer, objects_lock); Device* known = devices.find(id)) return known;
  const Device described = describe(id);
  const gpu::Locked locked(tracer, objects_lock);
  Device* device = devices.find_or_add(id);
  if (device != nullptr && device->id == nullptr) *device = described;
  return device;
}

gpu::DeviceKey first_device_of(cl_context context) {
  using Devices = std::array<cl_device_id, kMostDevices>;
  const Device* device =
      device_of(ask(Devices{}, next(context).clGetContextInfo, context, CL_CONTEXT_DEVICES)[0]);
  return device == nullptr ? 0 : device->key;
}

}  // namespace wavelens::opencl
