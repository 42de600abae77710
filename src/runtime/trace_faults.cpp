#include "runtime/trace_faults.hpp"

#include <ucontext.h>

#include "format/call_records.hpp"
#include "runtime/process.hpp"
#include "runtime/signals.hpp"
#include "runtime/trace_host.hpp"
#include "unwind/arch.hpp"

namespace wavelens::runtime {
namespace {

// The kernel passes all three arguments to any handler.
using Handler = void (*)(int, siginfo_t*, void*);

std::atomic<Handler> programs_handlers[SIGSEGV + 1];

void on_fault(int signal, siginfo_t* info, void* context) {
  using namespace unwind::arch;
  ucontext_t& registers = *static_cast<ucontext_t*>(context);
  const uint64_t real = register_in(registers, kPc);
  uint64_t pc = real;
  uint64_t sp = register_in(registers, kSp);
  bool was_interrupted = true;
  const bool is_moved =
      tracer->leave_detour(pc, sp, was_interrupted) && was_interrupted && sp == register_in(registers, kSp);
  if (is_moved) set_pc_in(registers, pc);
  programs_handlers[signal].load()(signal, info, context);
  // It may retry the instruction or step over it, and the original bytes are gone.
  const uint64_t step = register_in(registers, kPc) - pc;
  if (is_moved && step < ring::Trampoline::kJumpBytes) set_pc_in(registers, real + step);
}

template <class Change>
void change_handler(int signal, Change change) {
  KernelAction action{};
  raw_syscall(SYS_rt_sigaction, signal, nullptr, &action, sizeof action.mask);
  const auto present = reinterpret_cast<Handler>(action.handler);
  const Handler wanted = change(present);
  action.handler = reinterpret_cast<decltype(action.handler)>(wanted);
  if (wanted != present) raw_syscall(SYS_rt_sigaction, signal, &action, nullptr, sizeof action.mask);
}

}  // namespace

BareFaultHandler::BareFaultHandler(int signal)
    : signal_(tracer != nullptr &&
                      (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL)
                  ? signal
                  : 0) {
  if (signal_ == 0) return;
  change_handler(signal, [&](Handler present) {
    return present == on_fault ? programs_handlers[signal].load() : present;
  });
}

BareFaultHandler::~BareFaultHandler() {
  if (signal_ == 0 || !process.is_this_one()) return;
  change_handler(signal_, [&](Handler present) {
    const bool is_function = reinterpret_cast<uint64_t>(present) > reinterpret_cast<uint64_t>(SIG_IGN);
    if (is_function && present != on_fault) programs_handlers[signal_] = present;
    return is_function ? on_fault : present;
  });
}

}  // namespace wavelens::runtime
