#include "record/gpu/devices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/file.hpp"
#include "base/text.hpp"

namespace wavelens::record {
namespace {

unsigned long hex_in(const std::string& path) {
  return std::strtoul(read_file(path).value_or("").c_str(), nullptr, 16);
}

bool is_gpu(const std::string& directory) {
  constexpr unsigned long kDisplay = 0x03;
  constexpr unsigned long kAccelerator = 0x12;
  constexpr unsigned long kNvidiaAmdAndIntel[] = {0x10DE, 0x1002, 0x8086};
  const unsigned long kind = hex_in(directory + "/class") >> 16;
  return (kind == kDisplay || kind == kAccelerator) &&
         std::count(std::begin(kNvidiaAmdAndIntel), std::end(kNvidiaAmdAndIntel),
                    hex_in(directory + "/vendor")) != 0;
}

}  // namespace

int32_t GpuDevices::number_of(ring::DeviceKey key) {
  return find(key).number;
}

void GpuDevices::describe(ring::DeviceKey key, std::string_view model) {
  find(key).model = model;
}

std::string GpuDevices::name_of(ring::DeviceKey key) {
  const Device& device = find(key);
  return fmt::format("GPU {}", device.number) + (device.model.empty() ? "" : " (" + device.model + ")");
}

GpuDevices::Device& GpuDevices::find(ring::DeviceKey key) {
  if (const auto known = in_use_.find(key); known != in_use_.end()) return known->second;
  if (in_use_.empty()) list_installed();
  auto place = std::find(order_.begin(), order_.end(), key);
  if (place == order_.end()) place = order_.insert(place, key);
  return in_use_[key] = {static_cast<int32_t>(place - order_.begin())};
}

// A processor's own graphics, on bus 0, go last, so that they do not shift the numbers of the others.
void GpuDevices::list_installed() {
  for (std::string& name : list_directory(pci_directory_)) {
    if (!is_gpu(pci_directory_ + "/" + name)) continue;
    std::replace(name.begin(), name.end(), '.', ':');
    std::vector<uint32_t> parts;
    for (const std::string_view part : split(name, ':'))
      parts.push_back(static_cast<uint32_t>(std::strtoul(part.data(), nullptr, 16)));
    if (parts.size() == 4) order_.push_back(ring::pci_device(parts[0], parts[1], parts[2], parts[3]));
  }
  std::stable_partition(order_.begin(), order_.end(),
                        [](ring::DeviceKey key) { return key >> 8 != ring::kPciDevices >> 8; });
}

}  // namespace wavelens::record
