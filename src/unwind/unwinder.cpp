#include "unwind/unwinder.hpp"

namespace wavelens::unwind {
namespace {

Rule compact(const Row& row) {
  if (row.is_end_marker()) return {Rule::kEnd};
  const RegisterRule& pc = row.registers[arch::kPc];
  const RegisterRule& fp = row.registers[arch::kFp];
  const bool has_plain_cfa = row.cfa.how == How::kInRegister &&
                             (row.cfa.value == arch::kSp || row.cfa.value == arch::kFp) &&
                             row.cfa_offset > 0 && row.cfa_offset <= Rule::kLargestFrame;
  const bool has_plain_pc =
      pc.how == How::kAtOffset && (arch::kReturnAddressOffset == 0 ? pc.value < 0 && pc.value >= INT16_MIN
                                                                   : pc.value == arch::kReturnAddressOffset);
  const bool is_fp_saved = fp.how == How::kAtOffset && fp.value < 0 && fp.value >= INT16_MIN;
  if (!has_plain_cfa || !has_plain_pc || !(is_fp_saved || fp.how == How::kUnchanged) || row.is_signal_frame ||
      row.registers[arch::kSp].how != How::kUnchanged) {
    return {Rule::kComplex};
  }
  return {row.cfa.value == arch::kSp ? Rule::kFromSp : Rule::kFromFp,
          static_cast<uint32_t>(row.cfa_offset & Rule::kLargestFrame),
          static_cast<int16_t>(is_fp_saved ? fp.value : 0), static_cast<int16_t>(pc.value)};
}

// ppc64le's _start leaves no frame, but a return address of 0.
constexpr bool is_beyond_start(uint64_t pc) {
  return arch::kLink != arch::kPc && pc == 0;
}

template <class Source>
bool step_by_rule(Rule rule, Source& memory, uint64_t& pc, uint64_t& sp, uint64_t& fp) {
  const uint64_t cfa = (rule.kind == Rule::kFromSp ? sp : fp) + rule.cfa_offset;
  const int pc_offset = arch::kReturnAddressOffset == 0 ? rule.pc_offset : arch::kReturnAddressOffset;
  if (cfa <= sp || !memory.read_word(cfa + pc_offset, pc)) return false;
  pc = arch::without_signature(pc);
  sp = cfa;
  return rule.fp_offset == 0 || memory.read_word(cfa + rule.fp_offset, fp);
}

}  // namespace

void Unwinder::start_from(const Registers& registers) {
  anchor_ = registers;
  anchor_depth_ = frames_.size();
  anchor_was_interrupted_ = true;
  leave_detour(anchor_, anchor_was_interrupted_);
  cursor_ = {anchor_.get(arch::kPc), anchor_.get(arch::kSp), anchor_.get(arch::kFp), anchor_was_interrupted_};
}

Outcome Unwinder::run(const Registers& registers) {
  start_from(registers);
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
    if (is_beyond_start(caller.pc)) return Stop::kEnd;
    caller.was_interrupted &= rule.kind == Rule::kComplex;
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

bool Unwinder::is_generated_code(const Cursor& cursor) {
  uint8_t first_byte = 0;
  return cursor.was_interrupted ? memory_.read(cursor.pc, &first_byte, 1)
                                : could_be_return_address(cursor.pc);
}

bool Unwinder::try_caller(const Cursor& caller, Stop& stop) {
  const Cursor callee = cursor_;
  const size_t depth = frames_.size();
  cursor_ = caller;
  anchor_ = Registers::of_frame(caller.pc, caller.sp, caller.fp);
  anchor_depth_ = depth;
  anchor_was_interrupted_ = false;

  const Stop result = follow_tables();
  // The callee may have overwritten the frame pointer. That excuses a frame that depends on it.
  const Module* module = code_.find(cursor_.instruction());
  const bool needs_lost_fp = result == Stop::kNonsense && cursor_.fp == callee.fp && module != nullptr &&
                             cache_.find(cursor_.instruction() + module->key_offset).kind >= Rule::kFromFp;
  if (result != Stop::kNonsense || needs_lost_fp) {
    stop = result;
    return true;
  }
  cursor_ = callee;
  frames_.truncate(depth);
  if (wrong_guesses_left_ > 0) --wrong_guesses_left_;
  return false;
}

// 0 for code that has no entry.
uint64_t Unwinder::function_start(uint64_t pc) {
  const Module* module = code_.find(pc);
  Entry entry;
  return module != nullptr && module->table.find(pc, entry) ? entry.start : 0;
}

}  // namespace wavelens::unwind
