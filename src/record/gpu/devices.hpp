#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "format/gpu_records.hpp"

namespace wavelens::record {

// Gives each device one number in all processes of a recording, whichever of them each is allowed to see. The
// machine's GPUs count up in the order of their PCI addresses, as in nvidia-smi and amd-smi.
class GpuDevices {
 public:
  struct Device {
    int32_t number;
    std::string model;
  };

  GpuDevices() = default;
  explicit GpuDevices(std::string pci_directory) : pci_directory_(std::move(pci_directory)) {}

  int32_t number_of(ring::DeviceKey key);
  void describe(ring::DeviceKey key, std::string_view model);
  // For its track: "GPU 0 (NVIDIA H100)".
  std::string name_of(ring::DeviceKey key);

  // Those that have been asked about.
  const std::map<ring::DeviceKey, Device>& in_use() const { return in_use_; }

 private:
  Device& find(ring::DeviceKey key);
  void list_installed();

  std::string pci_directory_ = "/sys/bus/pci/devices";
  std::vector<ring::DeviceKey> order_;
  std::map<ring::DeviceKey, Device> in_use_;
};

}  // namespace wavelens::record
