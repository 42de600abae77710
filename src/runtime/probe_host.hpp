// What the runtime offers to probes, which are separate libraries. A probe finds the table by name, and does
// nothing if it is absent.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "format/probe_records.hpp"
#include "format/ring_records.hpp"
#include "format/session.hpp"

struct dl_phdr_info;
struct wavelens_api_1;
// Older headers lack it.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers,readability-redundant-declaration)
extern "C" [[gnu::weak, gnu::visibility("default")]] char __libc_single_threaded;  // from glibc 2.32

namespace wavelens::runtime {

// Not before earlier loads are done, so that what another thread stamped and then handed over is earlier.
inline uint64_t read_ticks_in_order(TickSource source) {
  if (&__libc_single_threaded == nullptr || __libc_single_threaded == 0) processor::finish_loads();
  return read_ticks(source);
}

// Where a hook's return address lies on the stack. An event that has one gets the call path from there.
using CallSite = const uint64_t*;

// Of the function whose __builtin_frame_address(0) this is.
inline CallSite site_of(const void* frame) {
#if defined(__powerpc64__)
  return *static_cast<const CallSite*>(frame) + 2;  // in the caller's frame
#else
  return static_cast<CallSite>(frame) + 1;
#endif
}

// Where a GPU or MPI call's path begins: at `site`, less the innermost frames that lie in the same modules as
// any address in `hidden`. With no site there is no path.
struct CallOrigin {
  CallSite site = nullptr;
  std::span<const void* const> hidden;
};

// Something with a name, which a ring is told once.
struct Subject {
  uint64_t key;                                                  // not 0; the same key means the same name
  size_t (*write_name)(uint64_t argument, std::span<char> out);  // returns its length, which is not 0
  uint64_t argument;
};

// The functions write to the calling thread's ring or the spare one, and wait while it is full and the
// recorder lives.
struct ProbeHost {
  bool (*is_recording)();
  uint64_t (*ticks)();

  // See format/gpu_records.hpp.
  void (*write_gpu_event)(ring::EventHead head, std::string_view name, std::span<const uint64_t> words,
                          std::string_view tail, const CallOrigin& origin);
  void (*write_loss)(std::string_view source, std::string_view reason, std::string_view remedy,
                     uint64_t count);

  // Says that events will come in bursts. `flush` is called before the process exits or calls exec, which may
  // be in a signal handler.
  void (*attach)(void (*flush)(bool is_before_exec));
  // See own_threads.hpp.
  void (*count_own_thread)(int change);
  bool (*only_own_threads_remain)();
  // `step_aside` is called when the program wants CUPTI for a profiler of its own. False if it already has
  // it.
  bool (*claim_cupti)(void (*step_aside)());
  uint64_t (*followed_handoff)();
  bool (*is_paused_for_long)();
  // Whoever ends a pause waits a moment for the probes that rest.
  void (*count_resting)(int change);
  // The public API, for a vendor's annotations.
  const wavelens_api_1& (*api)();

  // The rest is for the probes that stand in front of libc. It may be used at any time and on any thread.
  const ring::Session* session;
  bool (*is_measuring)();
  bool (*is_paused)();
  void (*write_event)(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words,
                      CallSite site);
  // The same for one word, in less time. It stamps the event itself, in order, and leaves out one
  // that has a call site unless the process is measuring.
  void (*write_word)(ring::Topic topic, uint8_t kind, uint32_t number, uint64_t word, CallSite site);
  // The head's number becomes the subject's slot. With `holds_signals`, no handler of the program's can lose
  // an event of its own to this one, or jump out of it.
  void (*write_event_about)(const Subject& subject, ring::Topic topic, ring::EventHead head,
                            std::span<const uint64_t> words, CallSite site, bool holds_signals);
  // While a thread is quiet, it is not measuring. Returns whether it was.
  bool (*set_quiet)(bool is_quiet);
  int (*iterate_objects)(int (*)(dl_phdr_info*, size_t, void*), void*);

  // For a probe that wraps a library's functions. Only a call that the program made may have an origin, as
  // Python's frames are trusted to be complete.
  void (*expect_bursts)();
  void (*write_call)(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words,
                     const CallOrigin& origin);

  // For the causal probe: see causal/pacing.hpp.
  bool (*owes_delay)();
  void (*catch_up)();
  uint64_t (*begin_wait)();
  void (*end_wait)(uint64_t start_ticks, bool was_woken);

  // Of the word at a call site, which under --trace may stand in for it.
  uint64_t (*true_return_address)(uint64_t word);
};

constexpr char kProbeHostSymbol[] = "wavelens_probe_host";

// For the runtime's hooks: calls `step_aside`, once.
void dismiss_probe();
// Tells the recorder that the flush before an exec was not the last after all.
void note_failed_exec();

}  // namespace wavelens::runtime
