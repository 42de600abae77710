#include "unwind/cfi.hpp"

#include <utility>

#include "unwind/expression.hpp"

namespace wavelens::unwind {
namespace {

// DWARF's DW_CFA_ numbers. The first three keep an operand in their low six bits.
enum Opcode : uint8_t {
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xC0,
  kNop = 0x00,
  kSetLocation = 0x01,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kOffsetExtended = 0x05,
  kRestoreExtended = 0x06,
  kUndefined = 0x07,
  kSameValue = 0x08,
  kRegister = 0x09,
  kRememberState = 0x0A,
  kRestoreState = 0x0B,
  kDefineCfa = 0x0C,
  kDefineCfaRegister = 0x0D,
  kDefineCfaOffset = 0x0E,
  kDefineCfaExpression = 0x0F,
  kExpression = 0x10,
  kOffsetSigned = 0x11,
  kDefineCfaSigned = 0x12,
  kDefineCfaOffsetSigned = 0x13,
  kValueOffset = 0x14,
  kValueOffsetSigned = 0x15,
  kValueExpression = 0x16,
  kToggleSigning = 0x2D,  // aarch64's. Every return address is stripped of a signature anyway.
  kArgumentsSize = 0x2E,
  kNegativeOffset = 0x2F,
};

// Runs an entry's programs up to one instruction.
class Interpreter {
 public:
  Interpreter(const Table& table, const Entry& entry, Row& row)
      : table_(table), entry_(entry), row_(row), location_(entry.start) {}

  bool run_to(uint64_t pc) {
    if (!run(entry_.shared_program, pc)) return false;
    initial_ = row_;
    return run(entry_.program, pc);
  }

 private:
  // Compilers nest one deep. Each level costs stack in a signal handler.
  static constexpr unsigned kMaxRemembered = 3;

  bool run(const Region& program, uint64_t pc) {
    Reader reader(program);
    while (!reader.at_end() && location_ <= pc) {
      const uint8_t opcode = reader.byte();
      if (!advance(opcode, reader) && !define_cfa(opcode, reader) && !restore(opcode, reader) &&
          !define_register(opcode, reader)) {
        return false;
      }
    }
    return reader.ok();
  }

  // Each of the next four carries out the opcodes of its own kind, and returns false for any other.

  bool advance(uint8_t opcode, Reader& reader) {
    uint64_t steps = 0;
    if ((opcode & 0xC0) == kAdvance) {
      steps = opcode & 0x3F;
    } else if (opcode >= kAdvance1 && opcode <= kAdvance4) {
      steps = opcode == kAdvance1 ? reader.byte() : reader.number(opcode - 1);
    } else if (opcode == kSetLocation) {
      location_ = reader.pointer(entry_.pointer_encoding);
    } else if (opcode == kArgumentsSize) {
      reader.uleb();
    } else if (opcode != kNop && opcode != kToggleSigning) {
      return false;
    }
    location_ += steps * entry_.code_alignment;
    return true;
  }

  bool define_cfa(uint8_t opcode, Reader& reader) {
    const bool sets_register =
        opcode == kDefineCfa || opcode == kDefineCfaSigned || opcode == kDefineCfaRegister;
    if (sets_register) row_.cfa = {How::kInRegister, static_cast<int32_t>(reader.uleb())};
    if (opcode == kDefineCfa || opcode == kDefineCfaOffset) {
      row_.cfa_offset = static_cast<int64_t>(reader.uleb());
    } else if (opcode == kDefineCfaSigned || opcode == kDefineCfaOffsetSigned) {
      row_.cfa_offset = scaled(reader.sleb());
    } else if (opcode == kDefineCfaExpression) {
      row_.cfa = {How::kIsExpression, skip_expression(reader)};
    } else {
      return sets_register;
    }
    return true;
  }

  bool restore(uint8_t opcode, Reader& reader) {
    if ((opcode & 0xC0) == kRestore || opcode == kRestoreExtended) {
      const uint64_t number =
          arch::register_of_column(opcode == kRestoreExtended ? reader.uleb() : opcode & 0x3F);
      if (number < arch::kRegisterCount) row_.registers[number] = initial_.registers[number];
    } else if (opcode == kRememberState && remembered_count_ < kMaxRemembered) {
      remembered_[remembered_count_++] = row_;
    } else if (opcode == kRestoreState && remembered_count_ > 0) {
      row_ = remembered_[--remembered_count_];
    } else {
      return false;
    }
    return true;
  }

  bool define_register(uint8_t opcode, Reader& reader) {
    const bool is_short = (opcode & 0xC0) == kOffset;
    const uint64_t number = arch::register_of_column(is_short ? opcode & 0x3F : reader.uleb());
    const auto set = [&](How how, int64_t value) {
      if (number < arch::kRegisterCount) row_.registers[number] = {how, static_cast<int32_t>(value)};
      return true;
    };
    switch (is_short ? uint8_t{kOffsetExtended} : opcode) {
      case kOffsetExtended:
        return set(How::kAtOffset, scaled(reader.uleb()));
      case kOffsetSigned:
        return set(How::kAtOffset, scaled(reader.sleb()));
      case kNegativeOffset:
        return set(How::kAtOffset, scaled(0 - reader.uleb()));
      case kValueOffset:
        return set(How::kIsOffset, scaled(reader.uleb()));
      case kValueOffsetSigned:
        return set(How::kIsOffset, scaled(reader.sleb()));
      case kUndefined:
        return set(How::kUndefined, 0);
      case kSameValue:
        return set(How::kInRegister, static_cast<int64_t>(number));
      case kRegister:
        return set(How::kInRegister, static_cast<int64_t>(arch::register_of_column(reader.uleb())));
      case kExpression:
        return set(How::kAtExpression, skip_expression(reader));
      case kValueExpression:
        return set(How::kIsExpression, skip_expression(reader));
      default:
        return false;
    }
  }

  int64_t scaled(uint64_t factor) const { return static_cast<int64_t>(factor * entry_.data_alignment); }

  int32_t skip_expression(Reader& reader) const {
    const uint64_t offset = reader.rest().address - table_.entries.address;
    reader.take(reader.uleb());
    return static_cast<int32_t>(offset);
  }

  const Table& table_;
  const Entry& entry_;
  Row& row_;
  uint64_t location_;
  Row initial_;
  Row remembered_[kMaxRemembered];
  unsigned remembered_count_ = 0;
};

struct Frame {
  const Table& table;
  Memory& memory;
  const Registers& registers;

  // `cfa` is null while the CFA itself is being found.
  bool recover(const RegisterRule& rule, const uint64_t* cfa, uint64_t& value) const {
    if (rule.how == How::kInRegister) {
      if (!registers.knows(rule.value)) return false;
      value = registers.get(rule.value);
    } else if (rule.how == How::kAtExpression || rule.how == How::kIsExpression) {
      Reader reader(table.entries.from(table.entries.address + static_cast<uint32_t>(rule.value)));
      if (!evaluate(reader.take(reader.uleb()), registers, memory, cfa, value)) return false;
    } else if (cfa != nullptr && (rule.how == How::kAtOffset || rule.how == How::kIsOffset)) {
      value = *cfa + rule.value;
    } else {
      return false;
    }
    const bool is_address = rule.how == How::kAtOffset || rule.how == How::kAtExpression;
    return !is_address || memory.read_word(value, value);
  }
};

}  // namespace

bool find_row(const Table& table, uint64_t pc, Row& row) {
  Entry entry;
  if (!table.find(pc, entry)) return false;
  const uint64_t holder = arch::register_of_column(entry.return_register);
  row = {};
  row.is_signal_frame = entry.is_signal_frame;
  if (!Interpreter(table, entry, row).run_to(pc)) return false;
  if (holder == arch::kPc) return true;
  if (holder != arch::kLink) return false;
  // The call overwrote what the caller had in the link register.
  const RegisterRule link = std::exchange(row.registers[holder], {How::kUndefined});
  row.registers[arch::kPc] = link.how == How::kUnchanged ? RegisterRule{How::kInRegister, arch::kLink} : link;
  return true;
}

bool find_frame_base(const Table& table, uint64_t pc, FrameBase& base) {
  Entry entry;
  Row row;
  if (!table.find(pc, entry) || !Interpreter(table, entry, row).run_to(pc)) return false;
  base = {row.cfa.value, row.cfa_offset};
  return row.cfa.how == How::kInRegister;
}

bool apply_row(const Table& table, const Row& row, Memory& memory, Registers& registers) {
  const Frame frame{table, memory, registers};
  uint64_t cfa = 0;
  if (!frame.recover(row.cfa, nullptr, cfa)) return false;
  if (row.cfa.how == How::kInRegister) cfa += row.cfa_offset;

  Registers caller;
  caller.set(arch::kSp, cfa);
  for (unsigned number = 0; number < arch::kRegisterCount; ++number) {
    RegisterRule rule = row.registers[number];
    if (rule.how == How::kUnchanged && (arch::kCalleeSaved >> number & 1) != 0) {
      rule = {How::kInRegister, static_cast<int32_t>(number)};
    }
    if (uint64_t value = 0; frame.recover(rule, &cfa, value)) caller.set(number, value);
  }
  if (!caller.knows(arch::kPc)) return false;
  caller.set(arch::kPc, arch::without_signature(caller.get(arch::kPc)));
  registers = caller;
  return true;
}

}  // namespace wavelens::unwind
