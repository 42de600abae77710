#include "record/monitor/device_library.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace wavelens::record {

std::string pci_address(ring::DeviceKey device) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{}", static_cast<uint32_t>(device >> 16), device >> 8 & 0xFF,
                     device >> 3 & 0x1F, device & 7);
}

std::array<std::string, 3> rocm_library_paths(const std::string& name) {
  const char* root = std::getenv("ROCM_PATH");
  const std::string usual = "/opt/rocm/lib/" + name;
  return {name, root == nullptr || *root == 0 ? usual : fmt::format("{}/lib/{}", root, name), usual};
}

}  // namespace wavelens::record
