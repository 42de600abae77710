#include "probes/rocm/hsa_owner.hpp"

#include "probes/rocm/sdk.hpp"

namespace wavelens::rocm {
namespace {

// The start of hsa_amd_pointer_info_t. HSA fills in as much as `size` says.
struct PointerInfo {
  uint32_t size = sizeof(PointerInfo);
  uint32_t type = 0;
  uint64_t unused[4] = {};
  uint64_t owner = 0;
};

constexpr uint32_t kLocation = 0xA006;
constexpr uint32_t kDomain = 0xA00F;

#ifdef WAVELENS_HAS_ROCM
static_assert(offsetof(PointerInfo, type) == offsetof(hsa_amd_pointer_info_t, type));
static_assert(offsetof(PointerInfo, owner) == offsetof(hsa_amd_pointer_info_t, agentOwner));
static_assert(kLocation == HSA_AMD_AGENT_INFO_BDFID && kDomain == HSA_AMD_AGENT_INFO_DOMAIN);
static_assert(HSA_STATUS_SUCCESS == 0 && HSA_EXT_POINTER_TYPE_UNKNOWN == 0);
#endif

using AskPointer = int (*)(uint64_t address, PointerInfo*, void*, void*, void*);
using AskAgent = int (*)(uint64_t agent, uint32_t attribute, uint32_t* value);

template <class Function>
Function find_once(std::atomic<void*>& kept, const char* name) {
  if (kept == nullptr) kept = hsa_function(name);
  return reinterpret_cast<Function>(kept.load());
}

}  // namespace

std::optional<gpu::DeviceKey> owner_of(uint64_t address) {
  static constinit std::atomic<void*> functions[2] = {};
  const auto ask_pointer = find_once<AskPointer>(functions[0], "hsa_amd_pointer_info");
  const auto ask_agent = find_once<AskAgent>(functions[1], "hsa_agent_get_info");
  PointerInfo info;
  if (ask_pointer == nullptr || ask_agent == nullptr ||
      ask_pointer(address, &info, nullptr, nullptr, nullptr) != 0 || info.type == 0)
    return std::nullopt;
  uint32_t location = 0;
  uint32_t domain = 0;
  ask_agent(info.owner, kLocation, &location);
  ask_agent(info.owner, kDomain, &domain);
  return key_of(domain, location);
}

}  // namespace wavelens::rocm
