#include "runtime/process.hpp"
#include "runtime/signals.hpp"

namespace wavelens::runtime {
namespace {

thread_local bool is_blocked_by_program = false;
// A child of vfork shares its parent's thread-local variables, so it may change no other.
thread_local long child_with_real_mask = 0;

}  // namespace

bool is_mask_virtual() {
  if (process.signal == 0) return false;
  const long pid = raw_syscall(SYS_getpid);
  if (pid == process.pid) return true;
  if (child_with_real_mask != pid && is_blocked_by_program)
    change_real_mask(SIG_BLOCK, signal_bit(process.signal));
  child_with_real_mask = pid;
  return false;
}

bool program_blocks_signal() {
  return is_blocked_by_program;
}

void set_program_blocks_signal(bool is_blocked) {
  is_blocked_by_program = is_blocked;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

void adopt_real_mask(bool is_blocked_anyway) {
  const uint64_t bit = signal_bit(process.signal);
  const bool is_really_blocked = (change_real_mask(SIG_BLOCK, 0) & bit) != 0;
  set_program_blocks_signal(is_blocked_anyway || is_really_blocked);
  if (is_really_blocked) change_real_mask(SIG_UNBLOCK, bit);
}

int exchange_mask(int (*change)(int, const sigset_t*, sigset_t*), int how, const sigset_t* wanted,
                  sigset_t* previous) {
  if (!is_mask_virtual()) return change(how, wanted, previous);
  const bool was_blocked = is_blocked_by_program;
  sigset_t real;
  if (wanted != nullptr) {
    real = *wanted;
    const bool is_named = has_signal(real, process.signal);
    if (how != SIG_UNBLOCK) put_signal(real, process.signal, false);
    // First, so that a pending instance is delivered as the call unblocks it.
    if (how == SIG_SETMASK || (is_named && (how == SIG_BLOCK || how == SIG_UNBLOCK))) {
      set_program_blocks_signal(is_named && how != SIG_UNBLOCK);
    }
  }
  const int result = change(how, wanted != nullptr ? &real : nullptr, previous);
  if (result == 0 && previous != nullptr) put_signal(*previous, process.signal, was_blocked);
  return result;
}

}  // namespace wavelens::runtime
