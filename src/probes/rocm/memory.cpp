#include "probes/rocm/memory.hpp"

#include <cstdlib>

#include "probes/gpu/containers.hpp"
#include "probes/gpu/delivery.hpp"
#include "probes/rocm/agents.hpp"
#include "probes/rocm/calls.hpp"
#include "probes/rocm/hsa_owner.hpp"

namespace wavelens::rocm {
namespace {

using gpu::HostMemory;
using gpu::MemoryKind;

struct HostBlock {
  uint64_t start;
  uint64_t bytes;
  HostMemory kind;
};

constinit gpu::Vector<HostBlock> host_blocks;  // by address

HostBlock* first_after(uint64_t address) {
  return std::upper_bound(host_blocks.begin(), host_blocks.end(), address,
                          [](uint64_t value, const HostBlock& block) { return value < block.start; });
}

void remove_block(uint64_t start) {
  const Locked locked;
  HostBlock* next = first_after(start);
  if (next != host_blocks.begin() && next[-1].start == start) host_blocks.erase(next - 1, next);
}

void add_block(uint64_t start, int64_t bytes, HostMemory kind) {
  if (start == 0 || bytes <= 0) return;
  remove_block(start);
  const Locked locked;
  host_blocks.insert(first_after(start) - host_blocks.begin(), {start, static_cast<uint64_t>(bytes), kind});
}

gpu::Work now_on(const Gpu* device) {
  return {.correlation = open_correlation(), .device = device == nullptr ? 0 : device->key};
}

// With no owner it is the host's.
void add_allocation(const Gpu* owner, uint64_t address, int64_t bytes) {
  const Gpu* device = owner != nullptr ? owner : use_current_gpu();
  if (device == nullptr) return;
  const MemoryKind kind = open_role() == Role::kManagedAllocation ? MemoryKind::kManaged
                          : owner != nullptr                      ? MemoryKind::kDevice
                                                                  : MemoryKind::kPinned;
  gpu::Delivery(tracer).add_allocation(now_on(device), kind, address, bytes);
}

// A free is told before it happens, as another thread may then get the address.
void on_allocation(const Callback& callback) {
  const auto& data = callback.as<AllocationData>();
  const bool is_free = callback.operation == kFree || callback.operation == kFreeVirtual;
  const bool is_allocation = callback.operation == kAllocate || callback.operation == kAllocateVirtual;
  if (data.address == 0 || !(callback.is_entry ? is_free : is_allocation) || !is_ready()) return;
  if (is_free) return gpu::Delivery(tracer).add_free(now_on(nullptr), data.address);
  add_allocation(use_gpu(data.agent_id), data.address, static_cast<int64_t>(data.allocation_size));
}

// A queue has two blocks of scratch at most, and their addresses are not told.
void on_scratch(const Callback& callback) {
  constexpr uint64_t kNoAddress = uint64_t{1} << 63;
  if (callback.is_entry || !is_ready()) return;
  const auto& data = callback.as<rocprofiler_callback_tracing_scratch_memory_data_t>();
  const uint64_t block = kNoAddress | data.queue_id.handle << 1 |
                         ((data.flags & ROCPROFILER_SCRATCH_ALLOC_FLAG_ALT) != 0 ? 1 : 0);
  if (callback.operation != ROCPROFILER_SCRATCH_MEMORY_ALLOC)
    return gpu::Delivery(tracer).add_free(now_on(nullptr), block);
  if (const Gpu* device = use_gpu(data.agent_id)) {
    gpu::Delivery(tracer).add_allocation(now_on(device), MemoryKind::kScratch, block,
                                         static_cast<int64_t>(data.args.alloc_end.size));
  }
}

// The SDK aborts at the scratch of a queue that it did not make, and an older tool may make them in its
// place.
bool trace_scratch() {
  const char* older_tools = std::getenv("HSA_TOOLS_LIB");
  if (older_tools == nullptr || *older_tools == 0)
    return subscribe(ROCPROFILER_CALLBACK_TRACING_SCRATCH_MEMORY, on_scratch);
  tracer.report_loss("ROCm's scratch memory was not recorded, because another tool has set HSA_TOOLS_LIB",
                     "Unset it. That tool may also hide kernels from wavelens.");
  return true;
}

}  // namespace

bool trace_memory() {
  return trace_scratch() && (sdk.version < kRocm64 || subscribe(kAllocations, on_allocation));
}

// An allocation that fails gives a null address.
void follow_host_memory(Role role, const Arguments& arguments, bool is_entry) {
  const uint64_t target = arguments.target();
  if (target == 0 || is_entry != (role == Role::kRelease)) return;
  if (role == Role::kRelease) remove_block(target);
  if (role == Role::kPinning) add_block(target, arguments.bytes(), HostMemory::kPinned);
  if (role == Role::kPinnedAllocation || role == Role::kManagedAllocation) {
    add_block(*reinterpret_cast<const uint64_t*>(target), arguments.bytes(),
              role == Role::kPinnedAllocation ? HostMemory::kPinned : HostMemory::kUnknownOrNone);
  }
}

void follow_pools(Role role, const Arguments& arguments, bool is_entry) {
  const uint64_t target = arguments.target();
  if (target == 0) return;
  if (role == Role::kPoolRelease && is_entry) gpu::Delivery(tracer).add_free(now_on(nullptr), target);
  if (role != Role::kPoolAllocation || is_entry) return;
  const uint64_t address = *reinterpret_cast<const uint64_t*>(target);
  if (const auto owner = owner_of(address)) add_allocation(use_gpu_at(*owner), address, arguments.bytes());
}

HostMemory host_memory_of(uint64_t target, uint64_t source) {
  if (target == 0 && source == 0) return HostMemory::kUnknownOrNone;
  const Locked locked;
  for (const uint64_t address : {target, source}) {
    const HostBlock* next = first_after(address);
    if (next != host_blocks.begin() && address - next[-1].start < next[-1].bytes) return next[-1].kind;
  }
  return HostMemory::kPageable;
}

}  // namespace wavelens::rocm
