#include "runtime/thread.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <new>

#include "runtime/causal/pacing.hpp"
#include "runtime/own_threads.hpp"
#include "runtime/process.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::runtime {
namespace {

// The program's own SA_ONSTACK handlers land on this stack too, if it has none. Untouched pages cost nothing.
constexpr size_t kSignalStackBytes = size_t{256} << 10;

thread_local Thread* current_thread = nullptr;
pthread_key_t exit_key;
Thread* first_free = nullptr;
std::atomic<Thread*> newest_thread;
std::atomic<bool> is_pool_locked;

void sleep_briefly() {
  constexpr timespec kPause = to_timespec(20 * kMicrosecond);
  raw_syscall(SYS_nanosleep, &kPause, nullptr);  // a yield would not let a thread of lower priority run
}

// The second of the file's numbers. Only /proc tells it.
int64_t read_runnable_ns() {
  char line[80] = {};
  const TransientFd file(
      raw_syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
  raw_syscall(SYS_pread64, file.get(), line, sizeof line - 1, 0);
  const char* next = std::find(line, line + sizeof line - 2, ' ') + 1;
  uint64_t value = 0;
  for (; *next >= '0' && *next <= '9'; ++next) value = 10 * value + (*next - '0');
  return static_cast<int64_t>(value);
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

Thread* Thread::newest() {
  return newest_thread;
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
  constexpr size_t kGuardBytes = processor::kLargestPageBytes;
  constexpr size_t kBytes = kGuardBytes + kSignalStackBytes + sizeof(Thread);
  auto* memory = static_cast<uint8_t*>(
      raw_mmap(kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK));
  if (memory == nullptr) return nullptr;
  ring::Writer writer;
  if (!process.channel.claim_ring(writer)) {
    raw_syscall(SYS_munmap, memory, kBytes);
    return nullptr;
  }
  raw_syscall(SYS_mprotect, memory, kGuardBytes, PROT_NONE);
  auto* thread =
      new (memory + kGuardBytes + kSignalStackBytes) Thread({memory + kGuardBytes, 0, kSignalStackBytes});
  thread->stream.attach(process.channel, writer);
  thread->older_ = newest_thread;
  newest_thread = thread;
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
  // A new thread's clocks start at zero, and those of a process may have run before.
  began_ = start.ticks != 0 ? ring::ThreadClocks{start.ticks} : read_clocks();
  if (start.ticks == 0 && process.settings.session.has_waiting != 0) began_.runnable_ns = read_runnable_ns();
  stream.begin_thread(static_cast<uint32_t>(tid), stack_, began_);
  sampler.begin();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  current_thread = this;
  interrupts.start_timer(tid);
}

int64_t Thread::flush() {
  const int64_t cpu_ns = sampler.charge_remainder(reinterpret_cast<const void*>(start.routine));
  if (const Sampler::StreamUse use(sampler); use) stream.end_thread(last_clocks());
  return cpu_ns;
}

// The recorder may hardly have seen a short thread, and then cannot tell its waits from its time in the
// queue. Only that is worth opening a descriptor for.
ring::ThreadClocks Thread::last_clocks() const {
  constexpr int64_t kShortLife = kSecond;
  constexpr int64_t kLeastInDoubt = 500 * kMicrosecond;
  const ring::Session& session = process.settings.session;
  ring::ThreadClocks clocks = read_clocks();
  const auto life_ns = static_cast<int64_t>(static_cast<double>(clocks.ticks - began_.ticks) * kMillisecond /
                                            session.ticks_per_ms);
  if (session.has_waiting != 0 && clocks.waits > began_.waits && life_ns < kShortLife &&
      life_ns - (clocks.cpu_ns - began_.cpu_ns) > kLeastInDoubt)
    clocks.runnable_ns = read_runnable_ns();
  return clocks;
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
  newest_thread = first_free = nullptr;
  Thread* thread = current_thread;
  current_thread = nullptr;
  ring::Writer writer;
  if (thread == nullptr) {
    if (!process.is_recording || (thread = acquire()) == nullptr) return;
    thread->start = {};
    thread->begin({});
  } else if (process.is_recording && process.channel.claim_ring(writer)) {
    thread->is_being_set_up = false;
    thread->start = {};
    thread->older_ = nullptr;
    newest_thread = thread;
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
  const int64_t own_work = causal::begin_own_work();
  thread->pause();
  thread->flush();
  causal::end_own_work(own_work);
  causal::pace_thread_end();
  if (thread->tid == process.pid) note_end_of_main_thread();
  current_thread = nullptr;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (thread->signal_stack.uninstall()) thread->release();
}

}  // namespace wavelens::runtime
