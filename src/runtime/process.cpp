#include "runtime/process.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <utility>

#include "runtime/causal/board.hpp"
#include "runtime/causal/pacing.hpp"
#include "runtime/event_writing.hpp"
#include "runtime/instrument/farewell.hpp"
#include "runtime/libc.hpp"
#include "runtime/loader.hpp"
#include "runtime/own_threads.hpp"
#include "runtime/signals.hpp"
#include "runtime/thread.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::runtime {

constinit Process process{};

namespace {

bool is_being_debugged() {
  char status[512];
  const TransientFd file(raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC));
  const long size = raw_syscall(SYS_read, file.get(), status, sizeof status);
  const std::string_view text(status, std::max(size, 0L));
  return text.find("TracerPid:") != std::string_view::npos &&
         text.find("TracerPid:\t0") == std::string_view::npos;
}

bool is_go_program() {
  LoadedObject program;
  if (!find_loaded_object(getauxval(AT_ENTRY), program)) return false;
  return std::any_of(program.segments.begin(), program.segments.end(), [&](const Elf64_Phdr& segment) {
    const std::string_view notes(reinterpret_cast<const char*>(program.bias + segment.p_vaddr),
                                 segment.p_filesz);
    return segment.p_type == PT_NOTE &&
           notes.find(std::string_view("\4\0\0\0Go\0\0", 8)) != std::string_view::npos;
  });
}

// SIGTRAP is cheapest to deliver, but stops a debugger, and kills a Go program that sets its handlers by raw
// system calls. SIGURG is harmless to both, and to any program that it reaches by mistake.
int choose_signal(bool is_late) {
  const bool may_trap = !is_late && process.settings.session.perf_mode == ring::PerfMode::kSigtrap;
  return may_trap && !is_being_debugged() && !is_go_program() ? SIGTRAP : SIGURG;
}

StackBounds main_stack() {
  constexpr uint64_t kMostTrusted = uint64_t{1} << 30;
  rlimit limit{};
  raw_syscall(SYS_prlimit64, 0, RLIMIT_STACK, nullptr, &limit);
  const uint64_t high = getauxval(AT_RANDOM);  // the kernel puts those bytes above the first frame
  return {high - std::min<uint64_t>(limit.rlim_cur, kMostTrusted), high};
}

void remember_library_path() {
  LoadedObject self;
  if (!find_loaded_object(reinterpret_cast<uint64_t>(&remember_library_path), self)) return;
  std::memcpy(process.settings.library_path, self.name,
              std::min<size_t>(std::strlen(self.name), PATH_MAX - 1));
}

// By an instrumented library, on any thread, and not by LD_PRELOAD.
bool was_loaded_late() {
  LoadedObject self;
  return find_loaded_object(reinterpret_cast<uint64_t>(&was_loaded_late), self) && !self.is_permanent;
}

// What the thread did before is no part of the recording, and time in a pause is not written.
void start_clock_late(Sampler& sampler) {
  constexpr uint32_t kOwnPause = uint32_t{1} << 31;
  process.channel.header().pauses |= kOwnPause;
  sampler.charge_loading();
  process.channel.header().pauses &= ~kOwnPause;
}

void start_recording(char* const* arguments, char* const* environment) {
  process.has_session = process.settings.load(environment);
  survey_loader(process.settings.session.avoids_find_object != 0);
  remember_library_path();
  if (!process.has_session || !Thread::prepare_process() ||
      !process.channel.open(process.settings, arguments, environment))
    return;
  process.pid = raw_syscall(SYS_getpid);
  process.is_recording = true;
  const bool is_late = was_loaded_late();
  take_over_signal(choose_signal(is_late));
  libc().register_atfork(causal::catch_up, nullptr, restart_process_in_child, nullptr);

  const bool lacks_board = !causal::map_board();
  Thread* thread = Thread::acquire();
  if (thread == nullptr) return;
  const long tid = raw_syscall(SYS_gettid);
  thread->begin(tid == process.pid ? main_stack() : StackBounds{});
  const Sampler::StreamUse use(thread->sampler);
  thread->interrupts.start_perf_event(tid);
  is_late ? start_clock_late(thread->sampler) : thread->sampler.charge_loading();
  if (lacks_board) thread->stream.write_loss(1, causal::kNoBoardLoss);
}

// Only glibc passes the arguments, and start_process looks at them only there.
[[gnu::constructor]] void at_load(int, char** arguments, char** environment) {
  start_process(arguments, environment);
}

// A handler that is added now runs after the destructors of all libraries, and is told the status.
[[gnu::destructor]] void at_exit() {
  flush_process();
  if (is_served())
    libc().on_exit(
        [](int status, void*) {
          flush_process();
          bid_farewell(status);
        },
        nullptr);
}

}  // namespace

void start_process(char* const* arguments, char* const* environment) {
  static bool has_started = false;
  if (has_started) return;
  has_started = true;
  const int saved_errno = errno;
  if (libc().is_glibc) start_recording(arguments, environment);
  errno = saved_errno;
}

void restart_process_in_child() {
  if (process.signal == 0) return;
  const int saved_errno = errno;
  const SignalsBlocked blocked;  // a handler of the program's may exec or exit
  // An earlier fork handler may have started a thread, which must keep off the parent's channel.
  const bool was_recording = std::exchange(process.is_recording, false);
  process.pid = raw_syscall(SYS_getpid);
  for (auto& flush : process.probe_flushes) flush = nullptr;
  forget_own_threads();
  forget_spare();
  const bool is_abandoned = was_recording && process.channel.is_abandoned();
  if (is_abandoned) process.has_session = false;
  process.is_recording = was_recording && !is_abandoned && process.channel.reopen();
  Thread::restart_in_child();
  errno = saved_errno;
}

int64_t flush_process(bool is_before_exec) {
  if (!process.wants_events() || !process.is_this_one()) return 0;
  for (const auto& slot : process.probe_flushes) {
    if (void (*flush)(bool) = slot.load()) flush(is_before_exec);
  }
  Thread* thread = Thread::current();
  return thread == nullptr ? 0 : thread->flush();
}

}  // namespace wavelens::runtime
