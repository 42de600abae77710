#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <vector>

#include "base/error.hpp"
#include "record/events/loaded_library.hpp"
#include "record/monitor/device_library.hpp"

#ifdef WAVELENS_HAS_AMD_SMI
#include <amd_smi/amdsmi.h>
#else
#include "record/monitor/amd_smi_abi.h"
#endif

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define WAVELENS_SMI_FUNCTION(name) decltype(::name)* name = library_.find<decltype(::name)>(#name)

namespace wavelens::record {
namespace {

using Counter = DeviceCounter;
using Metrics = amdsmi_gpu_metrics_t;

// Those of ROCm 6.1 to 7, newest first, in which the table of metrics only grew at its end. A newer one
// serves only a build against its own header.
#if defined(AMDSMI_LIB_VERSION_MAJOR) && AMDSMI_LIB_VERSION_MAJOR > 26
constexpr int kSonames[] = {AMDSMI_LIB_VERSION_MAJOR};
#else
constexpr int kSonames[] = {26, 25, 24};
#endif

std::string find_library() {
  const auto loads = [](const std::string& path) { return dlopen(path.c_str(), RTLD_LAZY) != nullptr; };
  for (const int version : kSonames) {
    for (const std::string& path : rocm_library_paths(fmt::format("libamd_smi.so.{}", version))) {
      if (loads(path)) return path;
    }
  }
  if (const auto paths = rocm_library_paths("libamd_smi.so");
      std::any_of(paths.begin(), paths.end(), loads)) {
    throw Error("libamd_smi.so is of a release that this wavelens does not know",
                "Build wavelens with ROCM_PATH set to that installation, if it is of ROCm 6.1 or later.");
  }
  throw Error("libamd_smi.so cannot be loaded", "Install ROCm's amd-smi-lib, or set ROCM_PATH.");
}

// All ones mean that the device has no such figure.
template <class Number>
std::optional<double> known(Number value) {
  if (value == std::numeric_limits<Number>::max()) return std::nullopt;
  return static_cast<double>(value);
}

std::optional<double> either(uint16_t first, uint16_t second) {
  return known(first) ? known(first) : known(second);
}

template <size_t kLinks>
std::optional<double> sum_of_known(const uint64_t (&links)[kLinks]) {
  std::optional<double> sum;
  for (const uint64_t link : links) {
    if (const std::optional<double> value = known(link)) sum = sum.value_or(0) + *value;
  }
  return sum;
}

void add_metrics(const Metrics& now, DeviceValues& values) {
  values.set(Counter::kBusyPercent, known(now.average_gfx_activity));
  values.set(Counter::kMemoryBusyPercent, known(now.average_umc_activity));
  values.set(Counter::kPowerWatts, either(now.current_socket_power, now.average_socket_power));
  values.set(Counter::kEnergyJoules, known(now.energy_accumulator), 1.0 / 65536);
  values.set(Counter::kTemperature, either(now.temperature_hotspot, now.temperature_edge));
  values.set(Counter::kMemoryTemperature, known(now.temperature_mem));
  values.set(Counter::kFrequencyHz, known(now.current_gfxclk), 1e6);
  values.set(Counter::kMemoryFrequencyHz, known(now.current_uclk), 1e6);
  values.set(Counter::kPcieRate, known(now.pcie_bandwidth_inst), 1e6 / 8);  // amd-smi shows it as Mb/s
  values.set(Counter::kLinkReceivedBytes, sum_of_known(now.xgmi_read_data_acc), 1024);
  values.set(Counter::kLinkSentBytes, sum_of_known(now.xgmi_write_data_acc), 1024);
  if (!known(now.indep_throttle_status)) return;
  constexpr uint64_t kPowerAndCurrent = 0xFFFF'FFFF;
  constexpr uint64_t kHeat = uint64_t{0xFFFF} << 32;
  values.set(Counter::kPowerThrottledPercent, (now.indep_throttle_status & kPowerAndCurrent) != 0 ? 100 : 0);
  values.set(Counter::kThermalThrottledPercent, (now.indep_throttle_status & kHeat) != 0 ? 100 : 0);
}

// From the MI300 on, firmware counts the cycles in which each limit held. Headers before ROCm 6.3 lack them.
template <class Table>
void add_throttled_shares(const Table& before, const Table& now, DeviceValues& values) {
  if constexpr (requires { now.accumulation_counter; }) {
    if (!known(now.accumulation_counter) || now.accumulation_counter <= before.accumulation_counter) return;
    const auto cycles = static_cast<double>(now.accumulation_counter - before.accumulation_counter);
    const auto share = [&](uint64_t Table::*limit) -> std::optional<double> {
      if (!known(now.*limit) || now.*limit < before.*limit) return std::nullopt;
      return 100 * static_cast<double>(now.*limit - before.*limit) / cycles;
    };
    values.set(Counter::kPowerThrottledPercent, share(&Table::ppt_residency_acc));
    values.set(Counter::kThermalThrottledPercent,
               std::max({share(&Table::prochot_residency_acc), share(&Table::socket_thm_residency_acc),
                         share(&Table::vr_thm_residency_acc), share(&Table::hbm_thm_residency_acc)}));
  }
}

class AmdSmi : public DeviceLibrary {
 public:
  AmdSmi() {
    if (!library_.is_whole())
      throw Error("libamd_smi.so lacks functions", "Install ROCm's amd-smi-lib again.");
    if (const amdsmi_status_t status = amdsmi_init(AMDSMI_INIT_AMD_GPUS); status != AMDSMI_STATUS_SUCCESS) {
      throw Error(fmt::format("AMD SMI does not start: status {}", static_cast<unsigned>(status)),
                  "Check that `amd-smi list` works. You may need to be in the groups render and video.");
    }
    for (amdsmi_socket_handle socket : list(amdsmi_get_socket_handles)) {
      for (amdsmi_processor_handle processor : list(amdsmi_get_processor_handles, socket)) {
        amdsmi_bdf_t address{};
        if (amdsmi_get_gpu_device_bdf(processor, &address) == AMDSMI_STATUS_SUCCESS)
          devices_.try_emplace(ring::kPciDevices | address.as_uint, Device{processor});
      }
    }
  }

  std::optional<DeviceValues> read(ring::DeviceKey key) override {
    auto found = devices_.find(key);
    // The partitions of one GPU differ in their function numbers.
    if (found == devices_.end()) found = devices_.find(key & ~uint64_t{7});
    if (found == devices_.end()) return std::nullopt;
    Device& device = found->second;
    DeviceValues values;
    if (uint64_t used = 0;
        amdsmi_get_gpu_memory_usage(device.handle, AMDSMI_MEM_TYPE_VRAM, &used) == AMDSMI_STATUS_SUCCESS)
      values.set(Counter::kMemoryUsedBytes, known(used));

    // The library writes a table of its own size. What an older one leaves out reads as unknown.
    struct {
      Metrics metrics;
      char room_to_grow[65536];
    } table;
    std::memset(&table, 0xFF, sizeof table);
    if (amdsmi_get_gpu_metrics_info(device.handle, &table.metrics) != AMDSMI_STATUS_SUCCESS) return values;
    add_metrics(table.metrics, values);
    if (device.previous) add_throttled_shares(*device.previous, table.metrics, values);
    device.previous = table.metrics;
    return values;
  }

 private:
  struct Device {
    amdsmi_processor_handle handle;
    std::optional<Metrics> previous;
  };

  template <class Function, class... Parent>
  static std::vector<void*> list(Function* function, Parent... parent) {
    uint32_t count = 0;
    if (function(parent..., &count, nullptr) != AMDSMI_STATUS_SUCCESS) return {};
    std::vector<void*> handles(count);
    if (function(parent..., &count, handles.data()) != AMDSMI_STATUS_SUCCESS) return {};
    return handles;
  }

  LoadedLibrary library_{find_library().c_str()};
  WAVELENS_SMI_FUNCTION(amdsmi_init);
  WAVELENS_SMI_FUNCTION(amdsmi_get_socket_handles);
  WAVELENS_SMI_FUNCTION(amdsmi_get_processor_handles);
  WAVELENS_SMI_FUNCTION(amdsmi_get_gpu_device_bdf);
  WAVELENS_SMI_FUNCTION(amdsmi_get_gpu_memory_usage);
  WAVELENS_SMI_FUNCTION(amdsmi_get_gpu_metrics_info);
  std::map<ring::DeviceKey, Device> devices_;
};

}  // namespace

std::unique_ptr<DeviceLibrary> open_amd_smi() {
#ifdef WAVELENS_WITHOUT_AMD_SMI
  throw Error("this wavelens was built without AMD SMI", "Build again with -DWAVELENS_AMD_SMI=ON.");
#endif
  return std::make_unique<AmdSmi>();
}

}  // namespace wavelens::record
