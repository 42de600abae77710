#pragma once

#include <cstdint>

#include "unwind/memory.hpp"

namespace wavelens::runtime {

constexpr uint64_t kPageBytes = 4096;  // none is smaller

struct StackBounds {
  uint64_t low = 0;
  uint64_t high = 0;
};

// This thread's view of its own process, for one unwinding. Its stack is read directly, and any other page
// only after the kernel has said that it can be.
class OwnMemory final : public unwind::Memory {
 public:
  OwnMemory(const StackBounds& stack, uint64_t sp);

  bool read(uint64_t address, void* out, size_t size) override;

 private:
  bool is_readable(uint64_t page);

  // A walk goes back and forth between a stack, code and Python's objects. Only the slots in use are set, so
  // that one that stays on the stack pays nothing.
  uint64_t slots_in_use_ = 0;
  uint64_t readable_pages_[64];
};

// Slower, but safe even while another thread unmaps the memory.
bool copy_unstable_memory(uint64_t address, void* out, size_t size);

}  // namespace wavelens::runtime
