#pragma once

#include <set>

#include "format/gpu_names.hpp"
#include "model/run.hpp"

namespace wavelens::analysis {

// Those of the kernels' values that do not just describe their launches.
inline std::set<model::StringId> kernel_counter_names(const model::Run& run) {
  namespace value = format::span_value;
  std::set<model::StringId> names = run.kernel_value_names;
  for (const std::string_view known :
       {value::kGrid[0], value::kGrid[1], value::kGrid[2], value::kBlock[0], value::kBlock[1],
        value::kBlock[2], value::kRegisters, value::kScalarRegisters, value::kSharedBytes,
        value::kScratchBytes, value::kOccupancyPercent, value::kCommunication, value::kFromGraph}) {
    if (const std::optional<model::StringId> id = run.strings.find(known)) names.erase(*id);
  }
  return names;
}

}  // namespace wavelens::analysis
