#include "unwind/unwinder.hpp"

namespace wavelens::unwind {
namespace {

Rule compact(const Row& row) {
  if (row.is_end_marker()) return {Rule::kEnd};
  const RegisterRule& pc = row.registers[arch::kPc];
  const RegisterRule& fp = row.registers[arch::kFp];
  const bool has_plain_cfa = row.cfa.how == How::kInRegister &&
                             (row.cfa.value == arch::kSp || row.cfa.value == arch::kFp) &&
                             row.cfa_offset > 0 && row.cfa_offset <= UINT32_MAX;
  const bool has_plain_pc = pc.how == How::kAtOffset && pc.value == arch::kReturnAddressOffset;
  const bool is_fp_saved = fp.how == How::kAtOffset && fp.value < 0 && fp.value >= INT16_MIN;
  if (!has_plain_cfa || !has_plain_pc || !(is_fp_saved || fp.how == How::kUnchanged) || row.is_signal_frame ||
      row.registers[arch::kSp].how != How::kUnchanged) {
    return {Rule::kComplex};
  }
  return {row.cfa.value == arch::kSp ? Rule::kFromSp : Rule::kFromFp,
          static_cast<int16_t>(is_fp_saved ? fp.value : 0), static_cast<uint32_t>(row.cfa_offset)};
}

}  // namespace

Outcome Unwinder::run(const Registers& registers) {
  anchor_ = registers;
  anchor_depth_ = frames_.size();
  cursor_ = {registers.get(arch::kPc), registers.get(arch::kSp), registers.get(arch::kFp), true};

  Stop stop = follow_tables();
  if (stop == Stop::kEnd) return Outcome::kExact;
  while (stop != Stop::kEnd) {
    if (stop == Stop::kFull || !guess_caller(stop)) return Outcome::kCut;
  }
  return Outcome::kGuessed;
}

Unwinder::Stop Unwinder::follow_tables() {
  Cursor cursor = cursor_;
  const Module* module = code_.find(cursor.instruction());
  while (true) {
    const uint64_t pc = cursor.instruction();
    if (!frames_.push(module == nullptr ? pc : pc + module->frame_offset)) return Stop::kFull;
    cursor_ = cursor;
    if (module == nullptr) return Stop::kNoEntry;

    Rule rule = cache_.find(pc + module->key_offset);
    if (rule.kind == Rule::kAbsent) [[unlikely]] {
      rule = learn_rule(*module, pc);
    }
    if (rule.kind <= Rule::kFromFp) [[likely]] {
      const uint64_t cfa = (rule.kind == Rule::kFromSp ? cursor.sp : cursor.fp) + rule.cfa_offset;
      uint64_t return_address = 0;
      uint64_t fp = cursor.fp;
      if (cfa <= cursor.sp || !memory_.read_word(cfa + arch::kReturnAddressOffset, return_address) ||
          (rule.fp_offset != 0 && !memory_.read_word(cfa + rule.fp_offset, fp))) {
        return Stop::kNonsense;
      }
      cursor = {return_address, cfa, fp, false};
    } else if (rule.kind != Rule::kComplex) {
      return rule.kind == Rule::kEnd ? Stop::kEnd : Stop::kNoEntry;
    } else if (Cursor caller = cursor; step_by_row(*module, caller)) {
      cursor = caller;
    } else {
      return Stop::kNonsense;
    }

    if (module->contains(cursor.instruction())) continue;
    module = code_.find(cursor.instruction());
    if (module == nullptr && !is_generated_code(Cursor(cursor))) return Stop::kNonsense;
  }
}

Rule Unwinder::learn_rule(const Module& module, uint64_t pc) {
  Row row;
  Rule rule{Rule::kEnd};
  if (!code_.starts_stack(pc)) rule = find_row(module.table, pc, row) ? compact(row) : Rule{Rule::kNoEntry};
  cache_.store(pc + module.key_offset, rule);
  return rule;
}

bool Unwinder::step_by_row(const Module& module, Cursor& cursor) {
  Row row;
  if (!find_row(module.table, cursor.instruction(), row)) return false;
  const bool is_at_anchor = anchor_depth_ + 1 == frames_.size();
  Registers registers = is_at_anchor ? anchor_ : Registers::of_frame(cursor.pc, cursor.sp, cursor.fp);
  if (!apply_row(module.table, row, memory_, registers)) {
    if (is_at_anchor || !replay_from_anchor(registers) || !apply_row(module.table, row, memory_, registers)) {
      return false;
    }
  }
  // Only here may the stack pointer go down, as from a signal stack, so counting those steps ends any cycle.
  if (registers.get(arch::kSp) <= cursor.sp) {
    if (stack_switches_left_ == 0) return false;
    --stack_switches_left_;
  }
  cursor = {registers.get(arch::kPc), registers.get(arch::kSp), registers.get(arch::kFp),
            row.is_signal_frame};
  anchor_ = registers;
  anchor_depth_ = frames_.size();
  anchor_was_interrupted_ = row.is_signal_frame;
  return true;
}

// Walks again, this time with every register, from the anchor to the last frame added.
bool Unwinder::replay_from_anchor(Registers& registers) {
  registers = anchor_;
  for (size_t depth = anchor_depth_; depth + 1 < frames_.size(); ++depth) {
    const bool was_interrupted = depth == anchor_depth_ && anchor_was_interrupted_;
    const uint64_t pc = registers.get(arch::kPc) - (was_interrupted ? 0 : 1);
    const Module* module = code_.find(pc);
    Row row;
    if (module == nullptr || !find_row(module->table, pc, row)) return false;
    if (!apply_row(module->table, row, memory_, registers)) return false;
  }
  return true;
}

bool Unwinder::is_generated_code(const Cursor& cursor) {
  uint8_t first_byte = 0;
  return cursor.was_interrupted ? memory_.read(cursor.pc, &first_byte, 1)
                                : arch::call_before(memory_, cursor.pc).found;
}

}  // namespace wavelens::unwind
