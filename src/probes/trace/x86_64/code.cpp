#include <cpuid.h>

#include <algorithm>
#include <cstring>

#include "probes/trace/machine.hpp"

extern "C" {
[[gnu::visibility("hidden")]] bool wavelens_has_xsave;
}

namespace wavelens::trace::machine {
namespace {

using ring::Trampoline;

constexpr uint8_t kJump = 0xE9;

void add_to_distance(uint8_t* field, uint64_t change) {
  uint32_t distance = 0;
  std::memcpy(&distance, field, sizeof distance);
  distance += static_cast<uint32_t>(change);
  std::memcpy(field, &distance, sizeof distance);
}

void put_distance(uint8_t* field, const void* target) {
  const auto distance = static_cast<uint32_t>(reinterpret_cast<uint64_t>(target) -
                                              reinterpret_cast<uint64_t>(field + sizeof(uint32_t)));
  std::memcpy(field, &distance, sizeof distance);
}

}  // namespace

void prepare() {
  unsigned words[4] = {};
  __cpuid(1, words[0], words[1], words[2], words[3]);
  wavelens_has_xsave = (words[2] & bit_OSXSAVE) != 0;
}

// With a shadow stack, the processor would take a stub's return address for an attack.
bool may_replace_return_addresses() {
  uint64_t pointer = 0;
  asm volatile("rdsspq %0" : "+r"(pointer));  // does nothing where there is none
  return pointer == 0;
}

int further_protection(const LoadedObject&) {
  return 0;
}

bool is_bare_signal_return(uint64_t) {
  return false;
}

void aim_trampoline(Trampoline& trampoline, const ring::Patch& patch, uint64_t bias, const Entry* entry) {
  auto* bytes = reinterpret_cast<uint8_t*>(&trampoline);
  put_distance(bytes + Trampoline::kHookField, entry);
  for (const uint8_t field : patch.distances) {
    if (field != 0) add_to_distance(bytes + field, bias - reinterpret_cast<uint64_t>(bytes));
  }
}

Jump jump_to(const Trampoline& trampoline, const uint8_t* from) {
  Jump jump{kJump};
  add_to_distance(&jump[1],
                  reinterpret_cast<uint64_t>(&trampoline) - reinterpret_cast<uint64_t>(from + kJumpBytes));
  return jump;
}

void write_stub(uint8_t* stub, const Site& site) {
  constexpr uint8_t kTrap = 0xCC;
  std::memcpy(stub, ring::stub::kStart, sizeof ring::stub::kStart);
  put_distance(stub + sizeof ring::stub::kStart, &site);
  stub[ring::stub::kPushedAt] = kJump;
  put_distance(stub + ring::stub::kPushedAt + 1, reinterpret_cast<const void*>(wavelens_on_exit));
  stub[sizeof(Site) - 1] = kTrap;
}

void publish_code(std::span<uint8_t>) {}

void leave_trampoline(const Trampoline& trampoline, uint64_t& pc, uint64_t& sp, bool& was_interrupted) {
  const uint64_t offset = pc - reinterpret_cast<uint64_t>(&trampoline);
  const bool has_pushed_return = trampoline.pushed_at != 0 && offset >= trampoline.pushed_at;
  if (has_pushed_return || (offset != 0 && offset < sizeof trampoline.head)) sp += sizeof(uint64_t);
  was_interrupted = !has_pushed_return;
  const size_t original = std::ranges::find(trampoline.moved_to, offset) - trampoline.moved_to;
  pc = trampoline.resume;
  if (!has_pushed_return && offset < offsetof(Trampoline, body)) pc -= trampoline.displaced_bytes;
  if (offset != 0 && original < kJumpBytes) pc -= trampoline.displaced_bytes - original;
}

uint64_t bytes_pushed_by_stub(uint64_t offset) {
  return offset >= ring::stub::kPushedAt ? sizeof(uint64_t) : 0;
}

}  // namespace wavelens::trace::machine
