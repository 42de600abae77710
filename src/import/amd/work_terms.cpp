#include "import/amd/work_terms.hpp"

#include <fmt/core.h>

#include "format/gpu_names.hpp"

namespace wavelens::importers::amd {
namespace {

// AMD's grids count work-items, and ours count blocks.
int64_t blocks_in(int64_t work_items, int64_t block) {
  if (work_items < 0 || block <= 0) return kUntold;
  return work_items / block + static_cast<int64_t>(work_items % block != 0);
}

int64_t registers_of(const Kernel& kernel) {
  if (kernel.vector_registers < 0 || kernel.vector_registers > INT32_MAX) return kUntold;
  return kernel.vector_registers + std::clamp<int64_t>(kernel.accumulation_registers, 0, INT32_MAX);
}

}  // namespace

void KernelValues::add(const Dispatch& dispatch, std::vector<Value>& values) {
  const auto add_told = [&](StringId name, int64_t value) {
    if (value >= 0) values.push_back({name, value});
  };
  for (size_t axis = 0; axis < dispatch.block.size(); ++axis) {
    add_told(names_.grid[axis], blocks_in(dispatch.work_items[axis], dispatch.block[axis]));
    if (dispatch.block[axis] > 0) add_told(names_.block[axis], dispatch.block[axis]);
  }
  const Kernel& kernel = dispatch.kernel;
  add_told(names_.registers, registers_of(kernel));
  add_told(names_.scalar_registers, kernel.scalar_registers);
  add_told(names_.shared_bytes, dispatch.shared_bytes);
  add_told(names_.scratch_bytes, dispatch.scratch_bytes);
  const auto [entry, is_new] = is_communication_.try_emplace(kernel.name);
  if (is_new) entry->second = format::is_communication_kernel(trace_.text(kernel.name));
  if (entry->second) add_told(names_.communication, 1);
  if (dispatch.is_from_graph) add_told(trace_.string(format::span_value::kFromGraph), 1);
}

Route route_of(const Copy& copy) {
  namespace direction = format::direction;
  std::string_view name = copy_direction(copy.direction);
  const bool is_between_gpus =
      copy.source.is_gpu() && copy.target.is_gpu() && copy.source.device != copy.target.device;
  if (name == direction::kInDevice && is_between_gpus) name = direction::kToPeer;
  return {name, name == direction::kToDevice || !copy.source.is_gpu() ? copy.target : copy.source};
}

std::string numbered_queue(int64_t number) {
  return fmt::format("queue {}", number);
}

std::string queue_track_name(int32_t device, std::string_view queue) {
  return fmt::format("GPU {} {}", device, queue);
}

}  // namespace wavelens::importers::amd
