#include "runtime/trace_faults.hpp"

#include <ucontext.h>

#include "format/call_records.hpp"
#include "runtime/trace_host.hpp"
#include "unwind/arch.hpp"

namespace wavelens::runtime {

void call_outside_trampoline(SignalHandler handler, int signal, siginfo_t* info, void* context) {
  using namespace unwind::arch;
  ucontext_t& registers = *static_cast<ucontext_t*>(context);
  const uint64_t real = register_in(registers, kPc);
  uint64_t pc = real;
  uint64_t sp = register_in(registers, kSp);
  bool was_interrupted = true;
  const bool is_moved =
      tracer->leave_detour(pc, sp, was_interrupted) && was_interrupted && sp == register_in(registers, kSp);
  if (is_moved) set_pc_in(registers, pc);
  handler(signal, info, context);
  // It may retry the instruction or step over it, and the original bytes are gone.
  const uint64_t step = register_in(registers, kPc) - pc;
  if (is_moved && step < ring::Trampoline::kJumpBytes) set_pc_in(registers, real + step);
}

}  // namespace wavelens::runtime
