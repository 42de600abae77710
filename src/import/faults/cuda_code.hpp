#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "import/faults/cuda_dump_file.hpp"
#include "import/faults/gpu_fault.hpp"

namespace wavelens::importers::cuda {

// Addresses on the device.
struct DeviceStack {
  uint64_t kernel = 0;          // its entry, or 0
  std::vector<uint64_t> calls;  // from the outermost; the last is the pc

  bool operator<(const DeviceStack& other) const {
    return std::tie(kernel, calls) < std::tie(other.kernel, other.calls);
  }
};

// A place for each stack. The code objects that they lie in are saved in `directory`, unless that is empty.
std::vector<WavePlace> name_stacks(const DumpFile& dump, const std::vector<DeviceStack>& stacks,
                                   const std::string& directory);

}  // namespace wavelens::importers::cuda
