#pragma once

#include <string>
#include <string_view>

#include "import/faults/gpu_fault.hpp"

namespace wavelens::importers {

struct CudaDump {
  GpuFault state;
  bool is_cut_off = false;
};

// The reason of a fault whose dump is cut off too early to have one.
constexpr const char* kUnexplainedDump = "the dump ends before it says why";

bool is_whole_cuda_dump(std::string_view bytes);

// The code objects that waves were in are saved in `code_directory`, unless that is empty. Throws Error if
// there is no room for a working copy of one.
CudaDump read_cuda_dump(std::string_view bytes, const std::string& code_directory);

}  // namespace wavelens::importers
