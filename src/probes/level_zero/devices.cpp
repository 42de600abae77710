#include "probes/level_zero/devices.hpp"

#include "probes/gpu/containers.hpp"

namespace wavelens::level_zero {
namespace {

gpu::HandleMap<Device> devices;
gpu::TickRate tick_rate;

// The field is in cycles a second when asked for as of version 1.2, but an older driver gives nanoseconds.
double ns_per_cycle(uint64_t resolution) {
  constexpr uint64_t kSlowestTimer = 100'000;
  const auto value = static_cast<double>(std::max<uint64_t>(resolution, 1));
  return resolution < kSlowestTimer ? value : kSecond / value;
}

uint64_t mask_of(uint32_t bits) {
  return bits == 0 || bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
}

int64_t rounded(double value) {
  return static_cast<int64_t>(value + (value < 0 ? -0.5 : 0.5));
}

gpu::DeviceKey key_of(ze_device_handle_t handle, const ze_device_properties_t& properties) {
  ze_pci_ext_properties_t pci{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
  const ze_pci_address_ext_t& address = pci.address;
  if (api.zeDevicePciGetPropertiesExt(handle, &pci) == ZE_RESULT_SUCCESS)
    return ring::pci_device(address.domain, address.bus, address.device, address.function);
  return gpu::device_named({reinterpret_cast<const char*>(properties.uuid.id), sizeof properties.uuid.id}, 0);
}

uint64_t compute_groups_of(ze_device_handle_t handle) {
  ze_command_queue_group_properties_t groups[64];
  std::fill(std::begin(groups), std::end(groups),
            ze_command_queue_group_properties_t{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
  uint32_t count = std::size(groups);
  api.zeDeviceGetCommandQueueGroupProperties(handle, &count, groups);
  uint64_t bits = 0;
  for (size_t i = 0; i < std::size(groups); ++i)
    bits |= uint64_t{(groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0} << i;
  return bits;
}

Device describe(ze_device_handle_t handle) {
  constexpr uint32_t kIntel = 0x8086;
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
  ze_device_compute_properties_t compute{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  api.zeDeviceGetProperties(handle, &properties);
  api.zeDeviceGetComputeProperties(handle, &compute);
  Device device{key_of(handle, properties), {}, compute_groups_of(handle), {handle, properties}};
  if (properties.vendorId == kIntel && properties.type == ZE_DEVICE_TYPE_GPU)
    device.core = {int64_t{properties.numEUsPerSubslice} * properties.numThreadsPerEU,
                   compute.maxSharedLocalMemory};
  device.timer.read();
  tracer.describe_device(device.key, {properties.name, strnlen(properties.name, sizeof properties.name)});
  return device;
}

}  // namespace

Timer::Timer(ze_device_handle_t device, const ze_device_properties_t& properties)
    : device_(device),
      ns_per_cycle_(ns_per_cycle(properties.timerResolution)),
      mask_(mask_of(properties.timestampValidBits) & mask_of(properties.kernelTimestampValidBits)) {}

// The nearest way round, forward or back.
int64_t Timer::cycles_after(uint64_t stamp, uint64_t origin) const {
  const uint64_t forward = (stamp - origin) & mask_;
  return static_cast<int64_t>(forward > mask_ / 2 ? forward | ~mask_ : forward);
}

// The CPU's clock tells how many turns have gone by unseen.
void Timer::advance_to(uint64_t stamp, uint64_t ticks, double ticks_per_ns) {
  if (last_ticks_ != 0) {
    const int64_t expected = rounded(static_cast<double>(ticks - last_ticks_) / ticks_per_ns / ns_per_cycle_);
    cycles_ += expected + cycles_after(stamp, last_stamp_ + expected);
  }
  last_stamp_ = stamp;
  last_ticks_ = ticks;
}

// The stamp was made during the call. Intel's drivers also say when, by CLOCK_MONOTONIC_RAW, which is
// believed only if it falls in the call.
bool Timer::read() {
  const runtime::ProbeHost& host = tracer.host();
  const double rate = tick_rate.ticks_per_ns(host);
  const auto raw_ns = [] { return clock_ns(CLOCK_MONOTONIC_RAW); };
  for (int attempt = 0; attempt < 2; ++attempt) {
    uint64_t host_ns = 0;
    uint64_t stamp = 0;
    const TickReading start = read_beside_ticks(host.ticks, raw_ns);
    if (api.zeDeviceGetGlobalTimestamps(device_, &host_ns, &stamp) != ZE_RESULT_SUCCESS) return false;
    uint64_t earliest = start.ticks;
    uint64_t latest = host.ticks();
    const uint64_t told =
        start.ticks + rounded(static_cast<double>(static_cast<int64_t>(host_ns) - start.ns) * rate);
    if (earliest <= told && told <= latest) {
      const int64_t doubt = rounded(kMicrosecond * rate);
      earliest = std::max(earliest, told - doubt);
      latest = std::min(latest, told + doubt);
    }
    advance_to(stamp, start.ticks, rate);
    bounds_.add_not_before({earliest, ns_at(stamp + 1)}, rate);
    bounds_.add_not_after({latest, ns_at(stamp)}, rate);
  }
  clock_ = bounds_.estimate(rate);
  return true;
}

int64_t Timer::ns_at(uint64_t stamp) const {
  return rounded(static_cast<double>(cycles_ + cycles_after(stamp, last_stamp_)) * ns_per_cycle_);
}

int64_t Timer::ns_between(uint64_t start, uint64_t end) const {
  return rounded(static_cast<double>((end - start) & mask_) * ns_per_cycle_);
}

void start_clocks() {
  tick_rate.start(tracer.host());
}

Device* device_of(ze_device_handle_t handle) {
  if (Device* known = devices.find(handle); known != nullptr || handle == nullptr) return known;
  Device* device = devices.find_or_add(handle);
  if (device != nullptr) *device = describe(handle);
  return device;
}

}  // namespace wavelens::level_zero
