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

template <class Source>
bool step_by_rule(Rule rule, Source& memory, uint64_t& pc, uint64_t& sp, uint64_t& fp) {
  const uint64_t cfa = (rule.kind == Rule::kFromSp ? sp : fp) + rule.cfa_offset;
  if (cfa <= sp || !memory.read_word(cfa + arch::kReturnAddressOffset, pc)) return false;
  sp = cfa;
  return rule.fp_offset == 0 || memory.read_word(cfa + rule.fp_offset, fp);
}

}  // namespace

Outcome Unwinder::run(const Registers& registers) {
  anchor_ = registers;
  anchor_depth_ = frames_.size();
  leave_detour(anchor_, anchor_was_interrupted_);
  cursor_ = {anchor_.get(arch::kPc), anchor_.get(arch::kSp), anchor_.get(arch::kFp), anchor_was_interrupted_};

  Stop stop = follow_tables();
  while (stop != Stop::kEnd) {
    if (stop == Stop::kFull || !guess_caller(stop)) return Outcome::kCut;
  }
  return has_guessed_ ? Outcome::kGuessed : Outcome::kExact;
}

Unwinder::Stop Unwinder::follow_tables() {
  const Module* module = code_.find(cursor_.instruction());
  if (!add_frame(module)) return Stop::kFull;
  while (module != nullptr) {
    follow_cached_rules(*module);
    const uint64_t pc = cursor_.instruction();
    Rule rule = cache_.find(pc + module->key_offset);
    if (rule.kind == Rule::kAbsent) rule = learn_rule(*module, pc);
    if (rule.kind == Rule::kEnd) return Stop::kEnd;
    if (rule.kind == Rule::kNoEntry) return Stop::kNoEntry;

    Cursor caller = cursor_;
    const bool has_stepped = rule.kind == Rule::kComplex
                                 ? step_by_row(*module, caller)
                                 : step_by_rule(rule, memory_, caller.pc, caller.sp, caller.fp);
    if (!has_stepped) return Stop::kNonsense;
    if (rule.kind != Rule::kComplex) caller.was_interrupted = false;
    if (!module->contains(caller.instruction()))
      code_.leave_detour(caller.pc, caller.sp, caller.was_interrupted);
    if (!module->contains(caller.instruction())) module = code_.find(caller.instruction());
    if (module == nullptr && !is_generated_code(caller)) return Stop::kNonsense;
    cursor_ = caller;
    if (!add_frame(module)) return Stop::kFull;
  }
  return Stop::kNoEntry;
}

bool Unwinder::add_frame(const Module* module) {
  return frames_.push(cursor_.instruction() + (module == nullptr ? 0 : module->frame_offset), cursor_.sp);
}

// Nearly all frames pass through this loop. It works on copies and makes no call, so that they stay in
// registers, and leaves anything unusual to follow_tables.
void Unwinder::follow_cached_rules(const Module& module) {
  const uint64_t start = module.start;
  const uint64_t size = module.size;
  const uint64_t key_offset = module.key_offset;
  const uint64_t frame_offset = module.frame_offset;
  const RuleCache& cache = cache_;
  const Window window = memory_.window();
  uint64_t* const first = frames_.data() + frames_.size();
  const size_t capacity = frames_.capacity();
  uint64_t* const limit = frames_.data() + capacity;

  uint64_t instruction = cursor_.instruction();
  uint64_t sp = cursor_.sp;
  uint64_t fp = cursor_.fp;
  uint64_t* next = first;
  for (; next != limit; ++next) {
    const Rule rule = cache.find(instruction + key_offset);
    uint64_t caller_pc = 0;
    uint64_t caller_sp = sp;
    uint64_t caller_fp = fp;
    if (rule.kind != Rule::kFromSp && rule.kind != Rule::kFromFp) break;
    if (!step_by_rule(rule, window, caller_pc, caller_sp, caller_fp) || caller_pc - 1 - start >= size) break;
    instruction = caller_pc - 1;
    sp = caller_sp;
    fp = caller_fp;
    next[0] = instruction + frame_offset;
    next[capacity] = sp;
  }
  if (next == first) return;
  frames_.extend_to(next);
  cursor_ = {instruction + 1, sp, fp, false};
}

Rule Unwinder::learn_rule(const Module& module, uint64_t pc) {
  Row row;
  Rule rule = find_row(module.table, pc, row) ? compact(row) : Rule{Rule::kNoEntry};
  if (code_.starts_stack(pc, rule.kind != Rule::kNoEntry)) rule = {Rule::kEnd};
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
  anchor_was_interrupted_ = row.is_signal_frame;
  leave_detour(registers, anchor_was_interrupted_);
  cursor = {registers.get(arch::kPc), registers.get(arch::kSp), registers.get(arch::kFp),
            anchor_was_interrupted_};
  anchor_ = registers;
  anchor_depth_ = frames_.size();
  return true;
}

// Walks again, this time with every register, from the anchor to the last frame added.
bool Unwinder::replay_from_anchor(Registers& registers) {
  registers = anchor_;
  for (size_t depth = anchor_depth_; depth + 1 < frames_.size(); ++depth) {
    bool was_interrupted = depth == anchor_depth_ && anchor_was_interrupted_;
    const uint64_t pc = registers.get(arch::kPc) - (was_interrupted ? 0 : 1);
    const Module* module = code_.find(pc);
    Row row;
    if (module == nullptr || !find_row(module->table, pc, row)) return false;
    if (!apply_row(module->table, row, memory_, registers)) return false;
    was_interrupted = false;
    leave_detour(registers, was_interrupted);
  }
  return true;
}

void Unwinder::leave_detour(Registers& registers, bool& was_interrupted) {
  uint64_t pc = registers.get(arch::kPc);
  uint64_t sp = registers.get(arch::kSp);
  if (!code_.leave_detour(pc, sp, was_interrupted)) return;
  registers.set(arch::kPc, pc);
  registers.set(arch::kSp, sp);
}

// The word need not be one.
bool Unwinder::read_return_address(uint64_t at, uint64_t& pc) {
  if (!memory_.read_word(at, pc)) return false;
  bool was_interrupted = false;
  code_.leave_detour(pc, at, was_interrupted);
  return true;
}

bool Unwinder::is_generated_code(const Cursor& cursor) {
  uint8_t first_byte = 0;
  return cursor.was_interrupted ? memory_.read(cursor.pc, &first_byte, 1)
                                : arch::call_before(memory_, cursor.pc).found;
}

}  // namespace wavelens::unwind
