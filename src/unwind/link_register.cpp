// Getting past code that has no unwind entry or a wrong one, where calls leave the return address in a
// register. A leaf still has it there, and any other frame is on the chain that the ABI asks for.

#include "unwind/link_register.hpp"

#include "unwind/unwinder.hpp"

namespace wavelens::unwind {
namespace {

bool is_signal_return(Memory& memory, uint64_t address) {
  uint32_t code[2] = {};
  return memory.read(address, code, sizeof code) && code[0] == arch::kSignalReturn[0] &&
         code[1] == arch::kSignalReturn[1];
}

}  // namespace

bool Unwinder::guess_caller(Stop& stop) {
  if (!cursor_.was_interrupted && is_signal_return(memory_, cursor_.pc)) return leave_signal_frame(stop);
  return try_link_register(stop) || try_frame_pointer(stop);
}

bool Unwinder::leave_signal_frame(Stop& stop) {
  Registers registers;
  if (stack_switches_left_ == 0 || !arch::read_signal_frame(memory_, cursor_.sp, registers)) return false;
  --stack_switches_left_;
  start_from(registers);
  stop = follow_tables();
  return true;
}

// In code that has made a call, the register leads back into that code, for which there is no entry.
bool Unwinder::try_link_register(Stop& stop) {
  if (!cursor_.was_interrupted || anchor_depth_ + 1 != frames_.size() || !anchor_.knows(arch::kLink))
    return false;
  Cursor caller{arch::without_signature(anchor_.get(arch::kLink)), cursor_.sp, cursor_.fp, false};
  code_.leave_detour(caller.pc, caller.sp, caller.was_interrupted);
  return arch::follows_call(memory_, caller.pc) && function_start(caller.instruction()) != 0 &&
         try_caller(caller, stop);
}

bool Unwinder::try_frame_pointer(Stop& stop) {
  arch::LinkedFrame link;
  if (!arch::follow_link(memory_, cursor_.sp, cursor_.fp, link)) return false;
  if (link.pc == 0) {
    stop = Stop::kEnd;
    return true;
  }
  Cursor caller{link.pc, link.sp, link.fp, false};
  code_.leave_detour(caller.pc, caller.sp, caller.was_interrupted);
  if (!could_be_return_address(caller.pc)) return false;
  const Module* module = code_.find(caller.instruction());
  const Rule rule = module == nullptr ? Rule{} : learn_rule(*module, caller.instruction());
  if (rule.kind == Rule::kFromFp && link.is_sp_exact) {
    // The callee may have used the frame pointer, but the chain tells where the frame ends.
    if (!memory_.read_word(caller.sp, caller.fp)) return false;
    caller.fp -= rule.cfa_offset;
  } else if (rule.kind == Rule::kFromSp && rule.fp_offset != 0 && !link.is_sp_exact) {
    caller.sp = caller.fp - rule.fp_offset - rule.cfa_offset;
  }
  has_guessed_ |= !link.is_sp_exact && code_.find(cursor_.instruction()) != nullptr;
  return caller.sp > cursor_.sp && try_caller(caller, stop);
}

bool Unwinder::could_be_return_address(uint64_t address) {
  return arch::follows_call(memory_, address) || is_signal_return(memory_, address);
}

}  // namespace wavelens::unwind
