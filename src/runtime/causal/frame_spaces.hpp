#pragma once

#include <optional>

#include "format/causal/board.hpp"
#include "format/ring_records.hpp"
#include "runtime/causal/board.hpp"

namespace wavelens::runtime::causal {

// What the slots in one ring's frames stand for. It is left untouched unless there is a board.
class FrameSpaces {
 public:
  void note_module(const ring::ModuleRecord& record) {
    if (board != nullptr) modules_[record.slot] = record.fingerprint;
  }
  void note_code(const ring::PythonCodeRecord& record, const uint8_t* description, size_t size) {
    if (board != nullptr) codes_[record.slot] = format::hash_bytes(description, size, record.first_line);
  }

  // Of a frame that has been sent. Labels and generated code have none.
  std::optional<ring::FrameKey> key_of(uint64_t frame) const {
    const uint64_t slot = frame >> ring::kSlotShift;
    const uint64_t address = frame & ring::kAddressMask;
    if (slot == ring::kGeneratedCodeSlot || slot == ring::kLabelSlot) return std::nullopt;
    if (slot != ring::kPythonSlot) return ring::FrameKey{modules_[slot], address};
    return ring::FrameKey{codes_[(address >> 32) % ring::kPythonCodeSlots], address & UINT32_MAX};
  }

 private:
  uint64_t modules_[ring::kPythonSlot];
  uint64_t codes_[ring::kPythonCodeSlots];
};

}  // namespace wavelens::runtime::causal
