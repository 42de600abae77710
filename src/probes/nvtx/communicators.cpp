#include "probes/nvtx/communicators.hpp"

namespace wavelens::nvtx {
namespace {

constexpr int32_t kAmbiguous = -1;  // as a size: the hash has been given to two communicators

constinit std::atomic<int32_t> only_device = -1;
// Then the process may be several members of one communicator, whose calls the hash does not tell apart.
constinit std::atomic<bool> has_several_devices = false;

}  // namespace

// The hash is still 0 if the communicator is made in the background. It is then first met in a collective.
void add_communicator(const Payload& made) {
  int32_t earlier = -1;
  if (made.devices > 1 || (made.device >= 0 && !only_device.compare_exchange_strong(earlier, made.device) &&
                           earlier != made.device))
    has_several_devices = true;
  if (gpu::Communicator* communicator = gpu::communicator_at(made.communicator))
    communicator->size = communicator->identity.exchange(made.communicator) == 0 ? made.ranks : kAmbiguous;
}

gpu::Communicator* communicator_of(uint64_t hash) {
  gpu::Communicator* communicator = has_several_devices ? nullptr : gpu::communicator_at(hash);
  if (communicator == nullptr || communicator->size == kAmbiguous) return nullptr;
  communicator->identity = hash;
  return communicator;
}

}  // namespace wavelens::nvtx
