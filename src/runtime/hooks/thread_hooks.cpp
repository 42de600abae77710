// The start of threads, and the start and end of processes where libc runs no handler for them.

#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "runtime/causal/pacing.hpp"
#include "runtime/crash.hpp"
#include "runtime/instrument/farewell.hpp"
#include "runtime/libc.hpp"
#include "runtime/loader.hpp"
#include "runtime/process.hpp"
#include "runtime/signals.hpp"
#include "runtime/thread.hpp"

using namespace wavelens::runtime;

namespace {

// glibc keeps a thread's own descriptor at the top of its stack. But for x86-64, the thread's variables lie
// above that, and count towards the size.
StackBounds thread_stack(size_t size) {
  const uint64_t high = wavelens::processor::own_pthread();
  const uint64_t above =
      2 * kPageBytes + (wavelens::processor::kElfMachine == EM_X86_64 ? 0 : static_tls_bytes());
  return {high - size + std::min(above, size), high};
}

void* run_thread(void* pointer) {
  auto* thread = static_cast<Thread*>(pointer);
  const int64_t own_work = causal::begin_own_work();
  const Thread::Start start = thread->start;
  thread->tid = wavelens::raw_syscall(SYS_gettid);
  adopt_real_mask(start.blocks_signal);
  thread->begin(thread_stack(start.stack_bytes));
  causal::pace_thread_start(thread->creators_delay, start.ticks, own_work,
                            thread->interrupts.has_perf_event());
  return start.routine(start.argument);
}

size_t stack_bytes(const pthread_attr_t* attributes) {
  size_t size = 0;
  pthread_attr_t defaults;
  if (attributes == nullptr) pthread_attr_init(&defaults);
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &defaults, &size);
  if (attributes == nullptr) pthread_attr_destroy(&defaults);
  return size;
}

// A running thread may have freed the place of its handle, but then it has also told its id.
long tid_of(const Thread& thread, const volatile pthread_t* handle) {
  const pthread_t copy = thread.tid == 0 ? *handle : pthread_t{};
  if (const long tid = thread.tid) return tid;
  clockid_t clock = 0;  // a thread's CPU clock is its id, complemented and shifted
  return pthread_getcpuclockid(copy, &clock) == 0 ? ~(clock >> 3) : 0;
}

Thread* prepare_thread(void* (*routine)(void*), void* argument, const pthread_attr_t* attributes) {
  start_process(nullptr, environ);  // an earlier library's constructor may be the caller
  if (!process.wants_events() || !process.is_this_one()) return nullptr;
  causal::catch_up();
  Thread* thread = Thread::acquire();
  if (thread == nullptr) return nullptr;
  thread->start = {routine, argument, stack_bytes(attributes), program_blocks_signal(), process.ticks()};
  thread->tid = 0;
  thread->is_being_set_up = true;
  return thread;
}

// The creator opens the perf event, so that its descriptor exists only within the program's own call. In the
// new thread it could take a number that the creator was about to get.
void finish_thread(Thread* thread, const pthread_t* handle) {
  const int64_t own_work = causal::begin_own_work();
  if (const long tid = handle != nullptr ? tid_of(*thread, handle) : 0)
    thread->interrupts.start_perf_event(tid);
  causal::end_own_work(own_work);
  thread->creators_delay = causal::served_delay();
  thread->is_being_set_up.store(false, std::memory_order_release);
  if (handle == nullptr) thread->release();
}

struct CloneStart {
  int (*routine)(void*);
  void* argument;
};

int run_cloned_process(void* pointer) {
  const CloneStart start = *static_cast<const CloneStart*>(pointer);
  restart_process_in_child();
  const int status = start.routine(start.argument);
  flush_process();
  return status;
}

}  // namespace

WAVELENS_HOOK int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*routine)(void*),
                                 void* argument) noexcept {
  Thread* thread = prepare_thread(routine, argument, attributes);
  if (thread == nullptr) return libc().pthread_create(handle, attributes, routine, argument);
  const int error = libc().pthread_create(handle, attributes, run_thread, thread);
  finish_thread(thread, error == 0 ? handle : nullptr);
  return error;
}

// An int and a pointer are returned in the same register, so one trampoline serves both kinds of thread.
WAVELENS_HOOK int thrd_create(pthread_t* handle, int (*routine)(void*), void* argument) {
  using AnyFunction = void (*)();
  Thread* thread =
      prepare_thread(reinterpret_cast<void* (*)(void*)>(AnyFunction(routine)), argument, nullptr);
  if (thread == nullptr) return libc().thrd_create(handle, routine, argument);
  const int error =
      libc().thrd_create(handle, reinterpret_cast<int (*)(void*)>(AnyFunction(run_thread)), thread);
  finish_thread(thread, error == 0 ? handle : nullptr);
  return error;
}

WAVELENS_HOOK int clone(int (*routine)(void*), void* stack, int flags, void* argument, ...) noexcept {
  va_list rest;
  va_start(rest, argument);
  void* parent_tid = va_arg(rest, void*);
  void* tls = va_arg(rest, void*);
  void* child_tid = va_arg(rest, void*);
  va_end(rest);
  CloneStart start{routine, argument};  // the child has a copy of this frame
  const bool is_like_fork = routine != nullptr && (flags & (CLONE_VM | CLONE_SETTLS | CLONE_FILES)) == 0;
  causal::catch_up();
  return libc().clone(is_like_fork ? run_cloned_process : routine, stack, flags,
                      is_like_fork ? &start : argument, parent_tid, tls, child_tid);
}

WAVELENS_HOOK pid_t _Fork() noexcept {
  if (libc().bare_fork == nullptr) return missing_function();
  causal::catch_up();
  const pid_t pid = libc().bare_fork();
  if (pid == 0) restart_process_in_child();
  return pid;
}

WAVELENS_HOOK void _exit(int status) {
  report_exit_from_handler();
  flush_process();
  if (is_served()) bid_farewell(status);
  libc().exit_at_once(status);
  __builtin_unreachable();
}

WAVELENS_HOOK void _Exit(int status) noexcept {
  _exit(status);
}
