// What the hand-written code of each processor shares with the rest.
#pragma once

#include <atomic>
#include <cstdint>

#include "format/call_records.hpp"
#include "format/ring.hpp"

namespace wavelens::trace {

// A thread's side of its ring. It has a page to itself, which the kernel zeroes in the child of any fork.
struct Writer {
  uint64_t position;
  uint64_t
      limit;  // of the position. It leaves room for what signal handlers add between a check and a write.
  ring::CallEvent* events;
  const std::atomic<uint32_t>* pauses;
  bool is_off;

  // The rest is not for the hot path.
  ring::CallRing* ring;
  ring::SegmentHeader* header;
  Writer* next;
  long tid;
  uint32_t throttled_count;
  uint32_t last_heartbeat;
  int64_t last_heartbeat_ns;
};

// The kernel zeroes this too.
struct alignas(processor::kLargestPageBytes) WipedOnFork {
  uint64_t spare_stacks_in_use;  // a bit for each
  std::atomic<bool> is_locked;
  Writer* last_tried;  // they form a circle
  bool is_unwiped;     // an old kernel refuses to, and an emulator only says that it will
};

// A place that calls traced functions. It has the stub at the same offset, and is never freed, so a return
// address that was replaced stays good whatever the program does with its stacks.
struct Site {
  uint64_t return_address;
  uint32_t next;  // in its bucket, as an offset; 0 ends that
  uint16_t is_untouchable;
  uint16_t is_signal_return;  // which an unwinder knows only by the code at that very address
};
static_assert(sizeof(Site) == ring::stub::kBytes);

constexpr uint32_t kStubsBytes = ring::stub::kToSite;
constexpr uint32_t kBucketCount = 1U << 20;

// Neighbours in the code are neighbours here too, which spares the caches.
constexpr uint32_t bucket_of(uint64_t return_address) {
  return (return_address >> 2) % kBucketCount;
}

// In rings.cpp. Null if the thread is not traced.
Writer* writer_with_room();
void write_event(Writer& writer, ring::CallStep kind, uint32_t function, uint64_t place, uint64_t ticks);

// NOLINTBEGIN(bugprone-dynamic-static-initializers): all are zeroed
#pragma GCC visibility push(hidden)
extern "C" {
extern constinit thread_local Writer* wavelens_writer;
extern uint8_t wavelens_stubs[kStubsBytes];
extern Site wavelens_sites[kStubsBytes / sizeof(Site)];
extern std::atomic<uint32_t> wavelens_buckets[kBucketCount];
extern bool wavelens_is_throttled[ring::kMostFunctions];
extern WipedOnFork wavelens_shared;
extern bool wavelens_asks_kernel_for_time;

// No calling convention: see each processor's folder.
void wavelens_on_entry();
void wavelens_on_shielded_entry();
void wavelens_on_exit();

// The hot path calls these with all registers saved and all signals blocked. Each returns whether to try
// again.
bool wavelens_make_room();
bool wavelens_add_site(uint64_t return_address);
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-dynamic-static-initializers)

}  // namespace wavelens::trace
