#include "runtime/thread.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <new>

#include "runtime/process.hpp"

namespace wavelens::runtime {
namespace {

// The program's own SA_ONSTACK handlers land on this stack too, if it has none. Untouched pages cost nothing.
constexpr size_t kSignalStackBytes = size_t{256} << 10;

thread_local Thread* current_thread = nullptr;
pthread_key_t exit_key;
Thread* first_free = nullptr;
std::atomic<bool> is_pool_locked;

void sleep_briefly() {
  constexpr timespec kPause = to_timespec(20 * kMicrosecond);
  raw_syscall(SYS_nanosleep, &kPause, nullptr);  // a yield would not let a thread of lower priority run
}

ring::ThreadClocks read_clocks() {
  rusage usage{};
  raw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
  return {process.ticks(), raw_clock_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw};
}

// Taken only where threads start and end, and never in a signal handler.
class PoolLock {
 public:
  PoolLock() {
    while (is_pool_locked.exchange(true, std::memory_order_acquire)) sleep_briefly();
  }
  PoolLock(const PoolLock&) = delete;
  PoolLock& operator=(const PoolLock&) = delete;
  ~PoolLock() { is_pool_locked.store(false, std::memory_order_release); }
};

}  // namespace

Thread* Thread::current() {
  return current_thread;
}

bool Thread::prepare_process() {
  return pthread_key_create(&exit_key, at_thread_exit) == 0;
}

Thread* Thread::acquire() {
  const PoolLock lock;
  Thread* thread = first_free != nullptr ? first_free : create();
  if (thread == nullptr) {
    process.channel.count(ring::Mishap::kThreadUnrecorded);
    return nullptr;
  }
  first_free = thread->next_free_;
  return thread;
}

// One mapping: a guard page, the signal stack that grows down towards it, and the object.
Thread* Thread::create() {
  constexpr size_t kBytes = kPageBytes + kSignalStackBytes + sizeof(Thread);
  auto* memory = static_cast<uint8_t*>(
      raw_mmap(kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK));
  if (memory == nullptr) return nullptr;
  ring::Writer writer;
  if (!process.channel.claim_ring(writer)) {
    raw_syscall(SYS_munmap, memory, kBytes);
    return nullptr;
  }
  raw_syscall(SYS_mprotect, memory, kPageBytes, PROT_NONE);
  auto* thread =
      new (memory + kPageBytes + kSignalStackBytes) Thread({memory + kPageBytes, 0, kSignalStackBytes});
  thread->stream.attach(process.channel, writer);
  return thread;
}

void Thread::release() {
  const PoolLock lock;
  next_free_ = first_free;
  first_free = this;
}

void Thread::begin(const StackBounds& stack) {
  stack_ = stack;
  has_put_off_ending_ = false;
  signal_stack.install();
  pthread_setspecific(exit_key, this);
  begin_recording();
}

void Thread::begin_recording() {
  tid = raw_syscall(SYS_gettid);
  stream.begin_thread(static_cast<uint32_t>(tid), stack_, read_clocks());
  sampler.begin();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  current_thread = this;
  interrupts.start_timer(tid);
}

int64_t Thread::flush() {
  const int64_t cpu_ns = sampler.charge_remainder(reinterpret_cast<const void*>(start.routine));
  if (const Sampler::StreamUse use(sampler); use) stream.end_thread(read_clocks());
  return cpu_ns;
}

void Thread::pause() {
  while (is_being_set_up.load(std::memory_order_acquire)) sleep_briefly();
  interrupts.stop();
}

void Thread::resume() {
  if (!process.wants_events()) return;
  interrupts.start_timer(tid);
  interrupts.start_perf_event(tid);
}

// The other threads' objects are left where they are: their rings are gone.
void Thread::restart_in_child() {
  is_pool_locked = false;
  first_free = nullptr;
  Thread* thread = current_thread;
  current_thread = nullptr;
  ring::Writer writer;
  if (thread == nullptr) {
    if (!process.is_recording || (thread = acquire()) == nullptr) return;
    thread->begin({});
  } else if (process.is_recording && process.channel.claim_ring(writer)) {
    thread->is_being_set_up = false;
    thread->start = {};
    thread->interrupts.forget();
    thread->stream.attach(process.channel, writer);
    thread->begin_recording();
  } else {
    thread->signal_stack.uninstall();
    return;
  }
  thread->interrupts.start_perf_event(thread->tid);
}

void Thread::at_thread_exit(void* pointer) {
  auto* thread = static_cast<Thread*>(pointer);
  if (thread != current_thread || !process.is_this_one()) return;
  if (!thread->has_put_off_ending_) {
    // Asking to be called again puts this after the program's own destructors, which are then sampled.
    thread->has_put_off_ending_ = true;
    pthread_setspecific(exit_key, thread);
    return;
  }
  thread->pause();
  thread->flush();
  current_thread = nullptr;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (thread->signal_stack.uninstall()) thread->release();
}

}  // namespace wavelens::runtime
