// Call frame information: how to get from one frame's registers to its caller's.
#pragma once

#include <cstdint>

#include "unwind/memory.hpp"
#include "unwind/registers.hpp"
#include "unwind/table.hpp"

namespace wavelens::unwind {

// "CFA" is the canonical frame address: the stack pointer as it was before the call.
enum class How : uint8_t {
  kUnchanged,
  kUndefined,
  kAtOffset,      // saved at CFA + value
  kIsOffset,      // is CFA + value
  kInRegister,    // value is the register's number
  kAtExpression,  // value is the expression's offset in Table::entries
  kIsExpression,
};

struct RegisterRule {
  How how = How::kUnchanged;
  int32_t value = 0;
};

// The rules in force at one instruction.
struct Row {
  RegisterRule cfa;  // kInRegister, to which cfa_offset is added, or kIsExpression
  int64_t cfa_offset = 0;
  RegisterRule registers[arch::kRegisterCount];
  bool is_signal_frame = false;

  bool is_end_marker() const { return registers[arch::kPc].how == How::kUndefined; }
};

bool find_row(const Table& table, uint64_t pc, Row& row);

// The CFA is the register that DWARF numbers so, plus the offset.
struct FrameBase {
  int32_t column = 0;
  int64_t offset = 0;
};

// The table may be for any processor.
bool find_frame_base(const Table& table, uint64_t pc, FrameBase& base);

// Turns a frame's registers into its caller's. False, with no change, unless its pc and sp could be found.
bool apply_row(const Table& table, const Row& row, Memory& memory, Registers& registers);

}  // namespace wavelens::unwind
