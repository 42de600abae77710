// Says what each append asks the device to do.

#include "probes/level_zero/lists.hpp"
#include "probes/level_zero/memory.hpp"
#include "probes/level_zero/newer_calls.hpp"
#include "probes/level_zero/stalls.hpp"

namespace wavelens::level_zero {
namespace {

using gpu::Command;
using gpu::HostMemory;

struct Kernel {
  std::string_view name;
  uint32_t group_size[3];  // 0 until it is set
};

gpu::HandleMap<Kernel> kernels;
gpu::NamePool names;

void after_kernel(ze_kernel_create_params_t& params, OpenCall&, bool has_succeeded) {
  if (Kernel* kernel = has_succeeded ? kernels.find_or_add(**params.pphKernel) : nullptr)
    *kernel = {names.keep((*params.pdesc)->pKernelName)};
  if (has_succeeded) note_kernel_of(*params.phModule);
}

void after_group_size(ze_kernel_set_group_size_params_t& params, OpenCall&, bool has_succeeded) {
  if (Kernel* kernel = has_succeeded ? kernels.find(*params.phKernel) : nullptr)
    *kernel = {kernel->name, {*params.pgroupSizeX, *params.pgroupSizeY, *params.pgroupSizeZ}};
}

// An indirect launch has its count in the device's memory.
Command launch_of(const List& list, ze_kernel_handle_t handle, const ze_group_count_t* count,
                  const uint32_t* size = nullptr) {
  const Kernel* kernel = kernels.find(handle);
  Command command = Command::kernel(kernel == nullptr ? "" : kernel->name);
  gpu::Launch& launch = command.launch;
  if (size == nullptr && kernel != nullptr && kernel->group_size[0] != 0) size = kernel->group_size;
  if (size != nullptr) std::copy_n(size, 3, launch.block);
  if (count != nullptr) {
    launch.grid[0] = count->groupCountX;
    launch.grid[1] = count->groupCountY;
    launch.grid[2] = count->groupCountZ;
  }

  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  if (api.zeKernelGetProperties(handle, &properties) != ZE_RESULT_SUCCESS) return command;
  launch.shared_bytes = properties.localMemSize;
  launch.scratch_bytes = properties.privateMemSize;
  launch.occupancy_percent =
      gpu::intel_occupancy_percent(launch, list.device->core, properties.maxSubgroupSize);
  return command;
}

// One end of a copy.
struct Place {
  HostMemory host = HostMemory::kUnknownOrNone;  // that, if it is on a device
  const Device* device = nullptr;

  bool is_on_host() const { return host != HostMemory::kUnknownOrNone; }
};

// Shared memory counts as a device's.
Place place_of(ze_context_handle_t context, const void* address) {
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t device = nullptr;
  api.zeMemGetAllocProperties(context, address, &properties, &device);
  if (properties.type == ZE_MEMORY_TYPE_DEVICE) return {.device = device_of(device)};
  if (properties.type == ZE_MEMORY_TYPE_SHARED) return {};
  return {properties.type == ZE_MEMORY_TYPE_UNKNOWN ? HostMemory::kPageable : HostMemory::kPinned};
}

Place place_of(const List& list, const void* address) {
  return place_of(list.context->handle, address);
}

Command copy_of(const Place& from, const Place& to, int64_t bytes) {
  if (from.device != nullptr && to.device != nullptr && from.device->key != to.device->key)
    return Command::copy(gpu::Direction::kToPeer, bytes);
  const bool takes_source = from.host == HostMemory::kPageable || !to.is_on_host();
  return Command::copy(gpu::direction_of(from.is_on_host(), to.is_on_host()), bytes,
                       takes_source ? from.host : to.host);
}

// `Describe` is given the parameters once the driver has found them valid.
template <class Params, class Describe>
void watch_append(const char* name, Describe) {
  watch<Params>(name, Recorded::kAsSubmit,
                {[](Params& params, OpenCall& open) {
                   before_append(*params.phCommandList, *params.phSignalEvent, open);
                 },
                 [](Params& params, OpenCall& open, bool has_succeeded) {
                   const List* list = find_list(*params.phCommandList);
                   if (list != nullptr)
                     after_append(*params.phCommandList,
                                  has_succeeded ? Describe{}(*list, params) : Command{}, open);
                 }});
}

void watch_launches() {
  // The third parameter has changed its name between releases of the headers.
  const auto direct = [](const List& list, auto& params) {
    const auto& [unused_list, kernel, count, signal, wait_count, waits] = params;
    return launch_of(list, *kernel, *count);
  };
  watch_append<ze_command_list_append_launch_kernel_params_t>("zeCommandListAppendLaunchKernel", direct);
  watch_append<ze_command_list_append_launch_cooperative_kernel_params_t>(
      "zeCommandListAppendLaunchCooperativeKernel", direct);
  watch_append<ze_command_list_append_launch_kernel_indirect_params_t>(
      "zeCommandListAppendLaunchKernelIndirect",
      [](const List& list, auto& params) { return launch_of(list, *params.phKernel, nullptr); });
  watch_append<ze_command_list_append_launch_multiple_kernels_indirect_params_t>(
      "zeCommandListAppendLaunchMultipleKernelsIndirect",
      [](const List&, auto&) { return Command::kernel("[several kernels]"); });
  watch_append<LaunchWithParameters>("zeCommandListAppendLaunchKernelWithParameters",
                                     [](const List& list, auto& params) {
                                       return launch_of(list, *params.phKernel, *params.ppGroupCounts);
                                     });
  watch_append<LaunchWithArguments>(
      "zeCommandListAppendLaunchKernelWithArguments", [](const List& list, auto& params) {
        return launch_of(list, *params.phKernel, params.pgroupCounts, params.pgroupSizes);
      });
}

void watch_memory_commands() {
  const auto copy = [](const List& list, auto& params) {
    return copy_of(place_of(list, *params.psrcptr), place_of(list, *params.pdstptr), *params.psize);
  };
  const auto fill = [](const List&, auto& params) { return Command::fill(*params.psize); };
  watch_append<ze_command_list_append_memory_copy_params_t>("zeCommandListAppendMemoryCopy", copy);
  watch_append<CopyWithParameters>("zeCommandListAppendMemoryCopyWithParameters", copy);
  watch_append<ze_command_list_append_memory_fill_params_t>("zeCommandListAppendMemoryFill", fill);
  watch_append<FillWithParameters>("zeCommandListAppendMemoryFillWithParameters", fill);
  watch_append<ze_command_list_append_memory_copy_from_context_params_t>(
      "zeCommandListAppendMemoryCopyFromContext", [](const List& list, auto& params) {
        return copy_of(place_of(*params.phContextSrc, *params.psrcptr), place_of(list, *params.pdstptr),
                       *params.psize);
      });
  watch_append<ze_command_list_append_memory_copy_region_params_t>(
      "zeCommandListAppendMemoryCopyRegion", [](const List& list, auto& params) {
        const ze_copy_region_t& region = **params.psrcRegion;  // its depth is 0 in two dimensions
        return copy_of(place_of(list, *params.psrcptr), place_of(list, *params.pdstptr),
                       int64_t{region.width} * region.height * std::max(region.depth, 1U));
      });
}

void watch_image_commands() {
  const auto read = [](const List& list, auto& params) {
    return copy_of({}, place_of(list, *params.pdstptr), image_bytes(*params.phSrcImage, *params.ppSrcRegion));
  };
  const auto write = [](const List& list, auto& params) {
    return copy_of(place_of(list, *params.psrcptr), {}, image_bytes(*params.phDstImage, *params.ppDstRegion));
  };
  watch_append<ze_command_list_append_image_copy_to_memory_params_t>("zeCommandListAppendImageCopyToMemory",
                                                                     read);
  watch_append<ze_command_list_append_image_copy_to_memory_ext_params_t>(
      "zeCommandListAppendImageCopyToMemoryExt", read);
  watch_append<ze_command_list_append_image_copy_from_memory_params_t>(
      "zeCommandListAppendImageCopyFromMemory", write);
  watch_append<ze_command_list_append_image_copy_from_memory_ext_params_t>(
      "zeCommandListAppendImageCopyFromMemoryExt", write);
  watch_append<ze_command_list_append_image_copy_params_t>(
      "zeCommandListAppendImageCopy",
      [](const List&, auto& params) { return copy_of({}, {}, image_bytes(*params.phSrcImage, nullptr)); });
  watch_append<ze_command_list_append_image_copy_region_params_t>(
      "zeCommandListAppendImageCopyRegion", [](const List&, auto& params) {
        return copy_of({}, {}, image_bytes(*params.phSrcImage, *params.ppSrcRegion));
      });
}

}  // namespace

void watch_commands() {
  constexpr Recorded kMinor = Recorded::kWithAllCalls;
  watch<ze_kernel_create_params_t>("zeKernelCreate", kMinor, {nullptr, after_kernel});
  watch<ze_kernel_set_group_size_params_t>("zeKernelSetGroupSize", kMinor, {nullptr, after_group_size});
  watch<ze_kernel_destroy_params_t>("zeKernelDestroy", kMinor,
                                    {[](auto& params, OpenCall&) { kernels.erase(*params.phKernel); }});
  watch_launches();
  watch_memory_commands();
  watch_image_commands();
}

}  // namespace wavelens::level_zero
