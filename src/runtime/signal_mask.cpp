#include "runtime/process.hpp"
#include "runtime/signals.hpp"

namespace wavelens::runtime {
namespace {

thread_local bool is_blocked_by_program = false;
// The other signals that were blocked with it. siglongjmp, setcontext and the return from a handler put back
// an earlier mask unseen, and one that lacks any of these is from before the block.
thread_local uint64_t blocked_with_it = 0;
thread_local bool is_about_sigtrap = false;  // those two are
// A child of vfork shares its parent's thread-local variables, so it may change no other.
thread_local long child_with_real_mask = 0;

uint64_t other_blocked_signals() {
  return change_real_mask(SIG_BLOCK, 0) & ~signal_bit(process.signal);
}

}  // namespace

bool is_mask_virtual() {
  if (process.signal == 0) return false;
  const long pid = raw_syscall(SYS_getpid);
  if (pid == process.pid) return true;
  if (child_with_real_mask != pid && program_blocks_signal())
    change_real_mask(SIG_BLOCK, signal_bit(process.signal));
  child_with_real_mask = pid;
  return false;
}

bool program_blocks_signal_under(uint64_t real_mask) {
  return is_blocked_by_program && (real_mask & blocked_with_it) == blocked_with_it;
}

void follow_signal_change() {
  if (!is_about_sigtrap || process.signal == SIGTRAP || !process.is_this_one()) return;
  if (is_blocked_by_program && program_blocks_signal_under(change_real_mask(SIG_BLOCK, 0)))
    change_real_mask(SIG_BLOCK, signal_bit(SIGTRAP));
  adopt_real_mask(false);
}

bool program_blocks_signal() {
  follow_signal_change();
  return is_blocked_by_program && program_blocks_signal_under(other_blocked_signals());
}

void set_program_blocks_signal(bool is_blocked) {
  blocked_with_it = is_blocked ? other_blocked_signals() : 0;
  is_blocked_by_program = is_blocked;
  is_about_sigtrap = process.signal == SIGTRAP;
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
  const bool was_blocked = program_blocks_signal();
  bool is_blocked = was_blocked;
  sigset_t real;
  if (wanted != nullptr) {
    real = *wanted;
    const bool is_named = has_signal(real, process.signal);
    if (how != SIG_UNBLOCK) put_signal(real, process.signal, false);
    if (how == SIG_SETMASK || (is_named && (how == SIG_BLOCK || how == SIG_UNBLOCK))) {
      is_blocked = is_named && how != SIG_UNBLOCK;
    }
    // First, so that a pending instance is delivered as the call unblocks it.
    blocked_with_it = 0;
    is_blocked_by_program = is_blocked;
  }
  const int result = change(how, wanted != nullptr ? &real : nullptr, previous);
  if (wanted != nullptr && is_blocked) set_program_blocks_signal(true);
  if (result == 0 && previous != nullptr) put_signal(*previous, process.signal, was_blocked);
  return result;
}

}  // namespace wavelens::runtime
