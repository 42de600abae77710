#include "probes/rocm/rccl.hpp"

#include "format/elf_image.hpp"
#include "probes/gpu/collectives.hpp"

namespace wavelens::rocm {
namespace {

// A process that is several members of one communicator would enter each collective several times, so none of
// them gets numbers. The table's entry for the identity itself keeps the first one's handle.
bool claim_identity(uint64_t identity, uint64_t handle) {
  gpu::Communicator* claim = gpu::communicator_at(identity);
  if (claim == nullptr) return false;
  uint64_t first_handle = 0;
  if (claim->identity.compare_exchange_strong(first_handle, handle)) return true;
  if (gpu::Communicator* first = gpu::communicator_at(first_handle))
    first->identity.compare_exchange_strong(identity, 0);
  return false;
}

// `place` is where the call has put the new handle. A split leaves none there for a rank without a colour,
// and none yet inside a group.
void add_communicator(uint64_t place, uint64_t identity, int32_t size) {
  if (place == 0) return;
  gpu::Communicator* made = gpu::communicator_at(*reinterpret_cast<const uint64_t*>(place));
  if (made == nullptr) return;
  made->identity = identity;
  made->size = size;
  made->collectives = 0;
  made->splits = 0;
  if (!claim_identity(identity, made->key)) made->identity = 0;
}

// All members of the parent split it, in the same order.
void add_child(gpu::Communicator& parent, const Arguments& arguments) {
  const uint64_t origin[] = {parent.identity, parent.splits++, static_cast<uint32_t>(arguments.colour())};
  if (origin[0] != 0) add_communicator(arguments.target(), format::hash_bytes(origin, sizeof origin), 0);
}

void follow_communicators(std::string_view name, const Arguments& arguments, bool is_entry) {
  gpu::Communicator* given = gpu::communicator_at(arguments.communicator());
  if (is_entry) {
    // Its handle may come back for one whose making is not seen.
    if (given != nullptr && name != "ncclCommSplit") given->identity = 0;
  } else if (name == "ncclGroupStart") {
    gpu::start_collective_group();
  } else if (name == "ncclCommSplit") {
    if (given != nullptr) add_child(*given, arguments);
  } else if (const std::string_view id = arguments.unique_id(); !id.empty()) {
    add_communicator(arguments.target(), format::hash_bytes(id.data(), id.size()), arguments.ranks());
  }
}

}  // namespace

void follow_rccl_call(const gpu::Call& call, Role role, const Arguments& arguments, bool is_entry) {
  if (role == Role::kCommunicator) {
    follow_communicators(call.name, arguments, is_entry);
    if (tracer.wants_all_calls()) is_entry ? static_cast<void>(tracer.enter(call)) : tracer.leave(call);
  } else if (is_entry) {
    gpu::enter_collective_call(tracer, call);
  } else {
    gpu::leave_collective_call(tracer, call, gpu::communicator_at(arguments.communicator()));
  }
}

}  // namespace wavelens::rocm
