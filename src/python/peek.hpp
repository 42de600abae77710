#pragma once

#include <cstdint>

#include "unwind/memory.hpp"

namespace wavelens::python {

// Zero if it cannot be read, which every caller takes for a null pointer or an empty object.
template <class Value = uint64_t>
Value peek(unwind::Memory& memory, uint64_t address) {
  Value value{};
  return memory.read(address, &value, sizeof value) ? value : Value{};
}

// Tells when a walk along a list that is being changed has come back to where it has been.
class LoopGuard {
 public:
  bool admits(uint64_t node) {
    if (node == 0 || node == landmark_) return false;
    ++steps_;
    if ((steps_ & (steps_ - 1)) == 0) landmark_ = node;
    return true;
  }

 private:
  uint64_t landmark_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace wavelens::python
