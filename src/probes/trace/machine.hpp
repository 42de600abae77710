// The code that the tracer writes. Each processor's folder defines these, with link_register/ for the two
// whose calls leave the return address in a register.
#pragma once

#include <array>
#include <span>

#include "probes/trace/hot_path.hpp"
#include "probes/trace/tracer.hpp"

namespace wavelens::trace::machine {

constexpr bool kIsX86 = processor::kElfMachine == EM_X86_64;
constexpr size_t kJumpBytes = kIsX86 ? ring::Trampoline::kJumpBytes : sizeof(uint32_t);
// Of a jump.
constexpr uint64_t kReach = kIsX86 ? INT32_MAX : processor::kElfMachine == EM_AARCH64 ? 1 << 27 : 1 << 25;

using Jump = std::array<uint8_t, kJumpBytes>;
using Entry = void (*)();

void prepare();
// What the loader has given its code beside the rights to read and run it.
int further_protection(const LoadedObject& object);
bool may_replace_return_addresses();
// Whether a signal's handler returns there, and that code has no unwind entry.
bool is_bare_signal_return(uint64_t return_address);

// The trampoline has its plan's content already. `entry` lies near it.
void aim_trampoline(ring::Trampoline& trampoline, const ring::Patch& patch, uint64_t bias,
                    const Entry* entry);
Jump jump_to(const ring::Trampoline& trampoline, const uint8_t* from);
void write_stub(uint8_t* stub, const Site& site);
// Before code that was written may run.
void publish_code(std::span<uint8_t> code);

// See unwind::CodeMap::leave_detour.
void leave_trampoline(const ring::Trampoline& trampoline, uint64_t& pc, uint64_t& sp, bool& was_interrupted);
uint64_t bytes_pushed_by_stub(uint64_t offset);

}  // namespace wavelens::trace::machine
