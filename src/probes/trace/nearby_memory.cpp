#include "probes/trace/nearby_memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "base/raw_syscall.hpp"

namespace wavelens::trace {
namespace {

constexpr uint64_t kReach = INT32_MAX;
constexpr uint64_t kGrain = 1 << 16;
constexpr uint64_t kStep = 16 << 20;

}  // namespace

// A hint that is taken gets the kernel's own choice, which is often near a library. Below an executable comes
// first, and then from the far end above it, since its heap grows there.
uint8_t* map_near(const runtime::LoadedObject& object, size_t size) {
  uint64_t high = 0;
  for (const Elf64_Phdr& segment : object.segments) {
    if (segment.p_type == PT_LOAD) high = std::max(high, object.bias + segment.p_vaddr + segment.p_memsz);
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
