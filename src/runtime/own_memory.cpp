#include "runtime/own_memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

#include "base/raw_syscall.hpp"

namespace wavelens::runtime {

OwnMemory::OwnMemory(const StackBounds& stack, uint64_t sp) {
  constexpr uint64_t kRedZone = 512;  // an epilogue's table still points at what it has popped
  if (sp < stack.low || sp >= stack.high) return;
  const uint64_t start = std::max(sp - kRedZone, sp & ~(kPageBytes - 1));
  set_window(start, reinterpret_cast<const uint8_t*>(start), stack.high - start);
}

bool OwnMemory::read(uint64_t address, void* out, size_t size) {
  if (address < kPageBytes || address + size < address) return false;
  for (uint64_t page = address & ~(kPageBytes - 1); page < address + size; page += kPageBytes) {
    if (!is_readable(page)) return false;
  }
  // Most reads are of a word, for which a call would cost more than the copy.
  if (size == sizeof(uint64_t)) {
    std::memcpy(out, reinterpret_cast<const void*>(address), sizeof(uint64_t));
  } else {
    std::memcpy(out, reinterpret_cast<const void*>(address), size);
  }
  return true;
}

bool OwnMemory::is_readable(uint64_t page) {
  const size_t slot = page * 0x9E3779B97F4A7C15 >> 58;
  if ((slots_in_use_ >> slot & 1) != 0 && readable_pages_[slot] == page) return true;
  // The kernel fetches the new mask before it rejects the operation, and no sandbox forbids this call.
  constexpr int kNoSuchOperation = -1;
  if (raw_syscall(SYS_rt_sigprocmask, kNoSuchOperation, page, nullptr, sizeof(uint64_t)) != -EINVAL)
    return false;
  readable_pages_[slot] = page;
  slots_in_use_ |= uint64_t{1} << slot;
  return true;
}

bool copy_unstable_memory(uint64_t address, void* out, size_t size) {
  const iovec to{out, size};
  const iovec from{reinterpret_cast<void*>(address), size};
  const long copied = raw_syscall(SYS_process_vm_readv, raw_syscall(SYS_gettid), &to, 1, &from, 1, 0);
  if (copied == -ENOSYS || copied == -EPERM) return OwnMemory({}, 0).read(address, out, size);
  return copied == static_cast<long>(size);
}

}  // namespace wavelens::runtime
