// How the events of probes and of the public API reach a ring, from any thread and at any moment.
#pragma once

#include "runtime/process.hpp"
#include "runtime/thread.hpp"

namespace wavelens::runtime {

// The kernel zeroes this page in the child of any fork, even one that no hook sees. Such a child still has
// its parent's rings, and must leave them alone.
struct alignas(processor::kLargestPageBytes) WipedOnFork {
  bool has_own_rings;
  std::atomic<bool> is_spare_in_use;
  std::atomic<bool> wants_spare;
  std::atomic<Thread*>
      spare;  // its ring serves the threads that have none: libc's own, and any that is nearly gone
  std::atomic<uint64_t> dropped_events;
  std::atomic<uint64_t> nested_events;  // those of them that interrupted another
};

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
[[gnu::visibility("hidden")]] extern constinit WipedOnFork this_process;

// Called whenever a stream gets a ring.
void note_own_rings();
// In annotations.cpp. Called once, when the recording has started.
void prepare_annotations();
const wavelens_api_1& use_public_api();

inline bool may_write_events() {
  return this_process.has_own_rings && !process.channel.is_abandoned();
}

// Call it beforehand, since an event may come in a signal handler, where no ring can be made.
void make_spare();
void forget_spare();  // in the child of a fork, for a kernel that wipes no page
bool write_to_spare(bool (*write)(Stream&, void*), void* context);
void report_dropped_events(Stream& stream);

// Calls write(stream), which returns false if the ring stayed full.
template <class Write>
[[gnu::always_inline]] inline void with_event_stream(Write write) {
  if (!may_write_events()) return;
  if (Thread* thread = Thread::current(); __builtin_expect(thread != nullptr, 1)) {
    const Sampler::StreamUse use(thread->sampler);
    if (use && write(thread->stream)) {
      if (this_process.dropped_events.load(std::memory_order_relaxed) != 0)
        report_dropped_events(thread->stream);
      const Stream::OwnPath own_path(thread->stream);
      return thread->sampler.charge_deferred();
    }
    if (!use) this_process.nested_events.fetch_add(1, std::memory_order_relaxed);
  } else {
    Write copy = write;  // so that the usual way keeps it in registers
    if (write_to_spare([](Stream& spare, void* it) { return (*static_cast<Write*>(it))(spare); }, &copy))
      return;
  }
  this_process.dropped_events.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace wavelens::runtime
