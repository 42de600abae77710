#include "runtime/event_writing.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "runtime/libc.hpp"
#include "runtime/preloaded_probes.hpp"
#include "runtime/signals.hpp"

namespace wavelens::runtime {

constinit WipedOnFork this_process{};

namespace {

[[gnu::constructor]] void prepare_for_events(int, char** arguments, char** environment) {
  start_process(arguments, environment);
  const ring::Session& session = process.settings.session;
  if (!process.is_recording) return;
  prepare_annotations();
  if (session.heap == ring::HeapMode::kOff && session.has_io == 0 && session.has_locks == 0) return;
  process.channel.header().expects_bursts = 1;
  make_spare();
  libc().register_atfork(
      nullptr, nullptr,
      [] {
        make_spare();
        if (process.is_recording) process.channel.header().expects_bursts = 1;
      },
      nullptr);
}

[[gnu::destructor]] void report_last_dropped_events() {
  if (this_process.dropped_events != 0) with_event_stream([](Stream&) { return true; });
}

}  // namespace

void note_own_rings() {
  constexpr int kWipeOnFork = 18;
  if (this_process.has_own_rings) return;
  raw_syscall(SYS_madvise, &this_process, sizeof this_process, kWipeOnFork);
  this_process.has_own_rings = true;
}

void make_spare() {
  if (!process.wants_events() || !process.is_this_one() || this_process.wants_spare.exchange(true)) return;
  Thread* spare = Thread::acquire();
  if (spare != nullptr) spare->stream.begin_shared_use();
  this_process.spare = spare;
}

void forget_spare() {
  this_process.spare = nullptr;
  this_process.wants_spare = this_process.is_spare_in_use = false;
}

bool write_to_spare(bool (*write)(Stream&, void*), void* context) {
  constexpr timespec kPause = to_timespec(20 * kMicrosecond);
  if (this_process.spare == nullptr) return false;
  const SignalsBlocked blocked;
  while (this_process.is_spare_in_use.exchange(true, std::memory_order_acquire))
    raw_syscall(SYS_nanosleep, &kPause, nullptr);
  const bool is_written = write(this_process.spare.load()->stream, context);
  this_process.is_spare_in_use.store(false, std::memory_order_release);
  return is_written;
}

void report_dropped_events(Stream& stream) {
  constexpr std::string_view kUnread[] = {"ring",
                                          "heap, I/O, lock, MPI or region events were dropped, because the "
                                          "recorder was not responding or a thread had no ring",
                                          "Do not stop the recorder while the program runs."};
  constexpr std::string_view kNested[] = {
      "ring",
      "heap, I/O, lock, MPI or region events were dropped, because they came from a signal handler that "
      "interrupted another",
      "Record fewer kinds of event at once, or move that work out of the handler."};
  // An event counts as nested first, so those that are taken here have been counted as both.
  const uint64_t count = this_process.dropped_events.exchange(0);
  const uint64_t all_nested = this_process.nested_events.exchange(0);
  const uint64_t nested = std::min(count, all_nested);
  this_process.nested_events += all_nested - nested;
  if (nested != 0 && !stream.write_loss(nested, kNested)) {
    this_process.nested_events += nested;
    this_process.dropped_events += nested;
  }
  if (count != nested && !stream.write_loss(count - nested, kUnread))
    this_process.dropped_events += count - nested;
}

}  // namespace wavelens::runtime

// Unlike dlopen, it does not matter to this who calls it. A path that a thread remembers while the library is
// going must not outlive it, hence the second count.
WAVELENS_HOOK int dlclose(void* library) noexcept {
  using namespace wavelens::runtime;
  ++unloadings;
  const int result = libc().close_library(library);
  ++unloadings;
  return result;
}
