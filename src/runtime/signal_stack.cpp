#include "runtime/signal_stack.hpp"

#include <sys/auxv.h>

#include <algorithm>
#include <cerrno>

#include "base/processor.hpp"
#include "base/raw_syscall.hpp"
#include "runtime/signals.hpp"

namespace wavelens::runtime {
namespace {

constexpr bool kIsX86 = processor::kElfMachine == EM_X86_64;
constexpr size_t kKernelMinimumBytes = processor::kElfMachine == EM_AARCH64 ? 5120 : 2048;
constexpr size_t kRoomyBytes = size_t{64} << 10;

// Ours may come on top of one of the program's: siglongjmp unblocks it before it leaves the stack.
size_t bytes_for_two_handlers() {
  constexpr unsigned long kMinimumSignalStackSize = 51;      // AT_MINSIGSTKSZ, since Linux 5.14
  constexpr size_t kOlderFrameBytes = kIsX86 ? 3632 : 5120;  // the first has room for AVX-512
  constexpr size_t kHandlerBytes = kIsX86 ? 3584 : 6144;
  const int saved_errno = errno;
  const size_t frame_bytes = std::max<size_t>(getauxval(kMinimumSignalStackSize), kOlderFrameBytes);
  errno = saved_errno;
  return 2 * (frame_bytes + kHandlerBytes);
}

}  // namespace

bool SignalStack::is_own_installed(stack_t& installed) const {
  raw_syscall(SYS_sigaltstack, nullptr, &installed);
  return installed.ss_sp == own_.ss_sp;
}

void SignalStack::install() {
  stack_t installed{nullptr, SS_DISABLE, 0};  // a sanitizer may have got there first
  is_own_installed(installed);
  adopt(installed);
}

bool SignalStack::uninstall() {
  stack_t installed{};
  return !is_own_installed(installed) || raw_syscall(SYS_sigaltstack, &programs_, nullptr) == 0;
}

long SignalStack::adopt(const stack_t& programs) {
  const bool is_enabled = (programs.ss_flags & SS_DISABLE) == 0;
  const bool has_room = is_enabled && programs.ss_size >= bytes_for_two_handlers();
  if (has_room && programs.ss_size < kRoomyBytes) keep_off_onstack_handlers();
  const long result = raw_syscall(SYS_sigaltstack, has_room ? &programs : &own_, nullptr);
  if (result == 0) programs_ = is_enabled ? programs : stack_t{nullptr, SS_DISABLE, 0};
  return result;
}

long SignalStack::exchange(const stack_t* wanted, stack_t* previous) {
  stack_t seen{};
  if (is_own_installed(seen)) {
    const bool is_on_it = (seen.ss_flags & SS_ONSTACK) != 0;
    seen = programs_;
    if (is_on_it && (seen.ss_flags & SS_DISABLE) == 0) seen.ss_flags |= SS_ONSTACK;
  }
  if (wanted != nullptr) {
    constexpr int kAutoDisarm = INT32_MIN;
    const int mode = wanted->ss_flags & ~kAutoDisarm;
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK) return -EINVAL;
    if (mode != SS_DISABLE && wanted->ss_size < kKernelMinimumBytes) return -ENOMEM;
    if (const long result = adopt(*wanted)) return result;
  }
  if (previous != nullptr) *previous = seen;
  return 0;
}

}  // namespace wavelens::runtime
