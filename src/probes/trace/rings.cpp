// Gives each thread a ring, and keeps room in it.

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>

#include "probes/trace/hot_path.hpp"
#include "probes/trace/tracer.hpp"
#include "runtime/signals.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::trace {

extern "C" {
constinit thread_local Writer* wavelens_writer = nullptr;
bool wavelens_is_throttled[ring::kMostFunctions];
constinit WipedOnFork wavelens_shared{};
bool wavelens_asks_kernel_for_time;
}

namespace {

using ring::CallRing;
using ring::CallStep;

constexpr int kWipeOnFork = 18;
constexpr timespec kPause = to_timespec(30 * kMicrosecond);

WipedOnFork& shared = wavelens_shared;
uint64_t main_stack_top = 0;
uint64_t main_thread_data = 0;

// glibc puts a thread's own data just above its stack.
uint64_t stack_top() {
  return processor::own_pthread() == main_thread_data ? main_stack_top : processor::own_pthread();
}

// No signal can come in its middle, and no other thread takes part.
uint64_t claim_slot(Writer& writer) {
  uint64_t bytes = sizeof(ring::CallEvent);
#if defined(__x86_64__)
  asm volatile("xadd %0, %1" : "+r"(bytes), "+m"(writer.position));
  return bytes;
#else
  return std::atomic_ref(writer.position).fetch_add(bytes, std::memory_order_relaxed);
#endif
}

CallRing* make_ring() {
  rlimit limit{};
  raw_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, nullptr, &limit);
  if (sizeof(CallRing) > limit.rlim_cur) return nullptr;  // growing the file would kill the program
  const runtime::TransientFd memory(
      raw_syscall(SYS_memfd_create, "wavelens", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (raw_syscall(SYS_fcntl, memory.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0 ||
      raw_syscall(SYS_ftruncate, memory.get(), sizeof(CallRing)) != 0)
    return nullptr;
  void* ring = raw_mmap(sizeof(CallRing), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get());
  if (ring == nullptr) return nullptr;
  if (!memory.is_ours() || !host().send_ring(memory.get())) {
    raw_syscall(SYS_munmap, ring, sizeof(CallRing));
    return nullptr;
  }
  raw_syscall(SYS_madvise, ring, sizeof(CallRing), MADV_DONTDUMP);
  raw_syscall(SYS_madvise, ring, sizeof(CallRing), MADV_DONTFORK);
  return static_cast<CallRing*>(ring);
}

// A thread runs traced code until its last instruction, so it cannot hand its ring back. The next looks for
// one whose owner has gone.
Writer* inherit_writer(long tid) {
  constexpr int kMostTries = 16;
  const long pid = raw_syscall(SYS_getpid);
  const Lock lock;
  for (int i = 0; i < kMostTries && shared.last_tried != nullptr; ++i) {
    Writer* writer = shared.last_tried = shared.last_tried->next;
    if (writer->tid != tid && raw_syscall(SYS_tgkill, pid, writer->tid, 0) != -ESRCH) continue;
    writer->tid = tid;
    return writer;
  }
  return nullptr;
}

Writer* make_writer(long tid, ring::SegmentHeader& header) {
  auto* writer =
      static_cast<Writer*>(raw_mmap(kPageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS));
  if (writer == nullptr) return nullptr;
  CallRing* ring = make_ring();
  if (ring == nullptr) {
    raw_syscall(SYS_munmap, writer, kPageBytes);
    return nullptr;
  }
  raw_syscall(SYS_madvise, writer, kPageBytes, kWipeOnFork);
  *writer = {CallRing::kFirstPosition, 0, ring->events, &header.pauses, false, ring, &header, writer, tid};
  header.expects_bursts = 1;
  const Lock lock;
  if (shared.last_tried != nullptr) writer->next = std::exchange(shared.last_tried->next, writer);
  shared.last_tried = writer;
  return writer;
}

// False once the recorder has shown no sign of life for a while, and from then on until it does.
bool wait_for_recorder(Writer& writer) {
  const uint32_t heartbeat = writer.header->heartbeat.load(std::memory_order_relaxed);
  const int64_t now = raw_clock_ns(CLOCK_MONOTONIC);
  if (heartbeat != std::exchange(writer.last_heartbeat, heartbeat) || writer.last_heartbeat_ns == 0)
    writer.last_heartbeat_ns = now;
  if (now - writer.last_heartbeat_ns > ring::kLongestSilence) return false;
  raw_syscall(SYS_nanosleep, &kPause, nullptr);
  return true;
}

void take_up_throttling(Writer& writer) {
  const uint32_t count = writer.ring->throttled_count.load(std::memory_order_acquire);
  for (; writer.throttled_count < std::min<size_t>(count, CallRing::kMostThrottled); ++writer.throttled_count)
    wavelens_is_throttled[writer.ring->throttled[writer.throttled_count] % ring::kMostFunctions] = true;
}

// The limit moves in steps, so that the recorder's wishes are seen soon.
bool raise_limit(Writer& writer) {
  constexpr uint64_t kStep = CallRing::kBytes / 8;
  constexpr uint64_t kSlack = 256 * sizeof(ring::CallEvent);
  take_up_throttling(writer);
  do {
    writer.is_off = writer.header->is_abandoned != 0;
    if (writer.is_off) return false;
    const uint64_t read = CallRing::kFirstPosition + writer.ring->bytes_read.load(std::memory_order_acquire);
    writer.limit = std::min(writer.position + kStep, read + CallRing::kBytes - kSlack);
    if (writer.position < writer.limit) return true;
  } while (wait_for_recorder(writer));
  ++writer.header->mishaps[static_cast<size_t>(ring::Mishap::kCallDropped)];
  return false;
}

bool begin_thread() {
  static constinit Writer closed{.is_off = true};
  ring::SegmentHeader* header = host().header();
  if (header == nullptr) {
    // A child of vfork shares this variable with its parent, and has no wiped writer.
    if (wavelens_writer != nullptr) wavelens_writer = &closed;
    return false;
  }
  const long tid = raw_syscall(SYS_gettid);
  Writer* writer = inherit_writer(tid);
  if (writer == nullptr) writer = make_writer(tid, *header);
  if (writer == nullptr || !raise_limit(*writer)) {
    count_mishap(ring::Mishap::kThreadUntraced);
    wavelens_writer = &closed;
    return false;
  }
  write_event(*writer, CallStep::kThread, 0, stack_top(), tid);
  wavelens_writer = writer;
  return true;
}

}  // namespace

void write_event(Writer& writer, CallStep kind, uint32_t function, uint64_t place, uint64_t ticks) {
  const uint64_t position = claim_slot(writer);
  ring::CallEvent& event = writer.ring->at(position);
  event.place_and_ticks = place << 16 | (ticks >> 32 & 0xFFFF);
  event.low_ticks = static_cast<uint32_t>(ticks);
  std::atomic_ref(event.code)
      .store(
          CallRing::lap_of(position) | static_cast<uint32_t>(kind) << ring::CallEvent::kKindShift | function,
          std::memory_order_release);
}

Writer* writer_with_room() {
  while (wavelens_writer == nullptr || wavelens_writer->position >= wavelens_writer->limit) {
    if (wavelens_writer != nullptr && wavelens_writer->is_off) return nullptr;
    const runtime::SignalsBlocked blocked;
    if (!wavelens_make_room()) return nullptr;
  }
  return wavelens_writer;
}

Lock::Lock() {
  while (shared.is_locked.exchange(true, std::memory_order_acquire))
    raw_syscall(SYS_nanosleep, &kPause, nullptr);
}

Lock::~Lock() {
  shared.is_locked.store(false, std::memory_order_release);
}

extern "C" bool wavelens_make_room() {
  Writer* writer = wavelens_writer;
  return writer == nullptr || writer->ring == nullptr ? begin_thread() : raise_limit(*writer);
}

void prepare_rings() {
  raw_syscall(SYS_madvise, &shared, sizeof shared, kWipeOnFork);
  shared.is_unwiped = true;
  wavelens_asks_kernel_for_time = host().session->tick_source != TickSource::kProcessor;
  main_stack_top = getauxval(AT_RANDOM);
  if (raw_syscall(SYS_gettid) == raw_syscall(SYS_getpid)) main_thread_data = processor::own_pthread();
}

void restart_rings_in_child() {
  wavelens_writer = nullptr;
  // If it was wiped, a thread that an earlier fork handler started may be using it.
  if (!std::exchange(shared.is_unwiped, true)) return;
  shared.spare_stacks_in_use = 0;
  shared.is_locked = false;
  shared.last_tried = nullptr;
}

void write_entry(CallStep kind, uint32_t function, uint64_t place) {
  Writer* writer = writer_with_room();
  if (writer == nullptr) return;
  const bool is_paused = writer->pauses->load(std::memory_order_relaxed) != 0;
  if (!is_paused && !wavelens_is_throttled[function])
    return write_event(*writer, kind, function, place, read_ticks(host().session->tick_source));
  const unsigned flags = (is_paused ? 0U : ring::kUntimedIsCounted) |
                         (kind == CallStep::kApartEnter ? ring::kUntimedIsApart : 0U);
  write_event(*writer, CallStep::kUntimedEnter, function, flags, 0);
}

void write_exit(CallStep kind, uint32_t function, uint64_t place) {
  if (Writer* writer = writer_with_room())
    write_event(*writer, kind, function, place, read_ticks(host().session->tick_source));
}

}  // namespace wavelens::trace
