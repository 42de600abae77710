// HSA's word of a fault. It is apart from the rest, since the SDK's real headers bring HSA's.
#pragma once

#include <cstdint>
#include <optional>

namespace wavelens::rocm {

using OnFault = void (*)(const char* reason, std::optional<uint64_t> address);

// `enrol` is hsa_amd_register_system_event_handler. HSA goes on as it would have: it prints, and aborts.
bool watch_hsa_faults(void* enrol, OnFault on_fault);

}  // namespace wavelens::rocm
