// From the words and numbers of other tools' GPU records to ours.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "import/trace/trace.hpp"

namespace wavelens::importers {

// One of format::direction, from such as "Memcpy HtoD (Pinned -> Device)" or "MEMORY_COPY_HOST_TO_DEVICE".
std::string_view copy_direction(std::string_view name);

// Whether the CUDA, HIP or HSA call waits for a device.
bool is_synchronizing_call(std::string_view name);

// Without the ".kd", " (.kd)" or " [clone .kd]" of AMD's kernel descriptors.
std::string_view kernel_name(std::string_view symbol);

// The names of format::span_value in a trace.
struct GpuValueNames {
  explicit GpuValueNames(Trace& trace);

  std::array<StringId, 3> grid;
  std::array<StringId, 3> block;
  StringId registers;
  StringId scalar_registers;
  StringId shared_bytes;
  StringId scratch_bytes;
  StringId pageable;
  StringId communication;
  StringId synchronizes;
};

}  // namespace wavelens::importers
