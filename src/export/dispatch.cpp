#include "export/dispatch.hpp"

#include "format/gpu_names.hpp"

namespace wavelens::exporters {

namespace names = format::span_value;

Dispatch::Dispatch(const analysis::SpanValues& values) {
  const auto number = [&](std::string_view name) {
    const std::optional<int64_t> value = values.find(name);
    has_unknowns = has_unknowns || !value;
    return value.value_or(0);
  };
  registers = number(names::kRegisters);
  scalar_registers = number(names::kScalarRegisters);
  shared_bytes = number(names::kSharedBytes);
  scratch_bytes = number(names::kScratchBytes);
  workgroup[0] = number(names::kBlock[0]);
  grid[0] = number(names::kGrid[0]);
  for (size_t axis = 1; axis < grid.size(); ++axis) {
    workgroup[axis] = values.find(names::kBlock[axis]).value_or(workgroup[0] != 0);
    grid[axis] = values.find(names::kGrid[axis]).value_or(grid[0] != 0);
  }
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    if (__builtin_mul_overflow(grid[axis], workgroup[axis], &grid[axis])) grid[axis] = INT64_MAX;
  }
}

bool is_in_dispatch(std::string_view name) {
  return std::ranges::count(names::kGrid, name) != 0 || std::ranges::count(names::kBlock, name) != 0 ||
         name == names::kRegisters || name == names::kScalarRegisters || name == names::kSharedBytes ||
         name == names::kScratchBytes;
}

}  // namespace wavelens::exporters
