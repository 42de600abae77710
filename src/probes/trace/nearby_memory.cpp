#include "probes/trace/nearby_memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "base/raw_syscall.hpp"
#include "probes/trace/machine.hpp"

namespace wavelens::trace {
namespace {

using machine::kReach;

constexpr uint64_t kGrain = 1 << 16;
constexpr uint64_t kStep = (kReach + 1) / 128;

}  // namespace

// A hint that is taken gets the kernel's own choice, which is often near a library. Below an executable comes
// first, and then from the far end above it, since its heap grows there.
uint8_t* map_near(const runtime::LoadedObject& object, size_t size) {
  uint64_t high = 0;
  for (const Elf64_Phdr& segment : object.segments) {
    // Only instructions that are moved on x86-64 refer to data.
    if (segment.p_type == PT_LOAD && (machine::kIsX86 || (segment.p_flags & PF_X) != 0))
      high = std::max(high, object.bias + segment.p_vaddr + segment.p_memsz);
  }
  const uint64_t low = object.header;
  const auto try_at = [&](uint64_t hint) -> uint8_t* {
    const long start = raw_syscall(SYS_mmap, hint - hint % kGrain, size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start < 0) return nullptr;
    if (std::max(high, start + size) - std::min<uint64_t>(low, start) < kReach)
      return reinterpret_cast<uint8_t*>(start);
    raw_syscall(SYS_munmap, start, size);
    return nullptr;
  };
  for (uint64_t below = size + kGrain; below + kGrain < low && below < kReach; below += kStep) {
    if (uint8_t* memory = try_at(low - below)) return memory;
  }
  for (uint64_t hint = low + kReach - size - kGrain; hint > high && hint > kStep; hint -= kStep) {
    if (uint8_t* memory = try_at(hint)) return memory;
  }
  return nullptr;
}

}  // namespace wavelens::trace
