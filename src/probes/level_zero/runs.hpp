// Follows each run of a command until its timestamps are known. They come from one of three places:
// the program's event, a marker that was signalled in its place, or a copy made before the event was reset.
#pragma once

#include "probes/gpu/command.hpp"
#include "probes/level_zero/contexts.hpp"
#include "probes/level_zero/devices.hpp"

namespace wavelens::level_zero {

struct Run {
  enum class State : uint8_t { kWaiting, kTimed, kLost, kCancelled };

  gpu::Command command;
  Context* context;
  Device* device;
  uint32_t queue;
  uint64_t correlation;
  uint64_t call_start;  // in ticks
  uint64_t node;        // in a regular list, or 0

  ze_event_handle_t programs_event;
  Marker* marker;
  bool owns_marker;   // a regular list keeps its own
  bool is_copied;     // the marker tells when its copy has the timestamps
  Run** watchers[2];  // cleared when the wait is over

  State state;
  bool is_held;  // by its call, which may yet fail
  ze_kernel_timestamp_data_t stamps;
};

// One of the program's.
struct Event {
  bool has_stamps;
  bool has_timed_work;   // so a reset on a device may wipe out timestamps
  bool is_stood_in_for;  // so its own timestamps are those of a barrier
  Run* run;              // the latest to signal it, while that is waited for
  uint32_t copies_due;   // until they are made, it may show an earlier run's timestamps
  ze_kernel_timestamp_result_t last_seen;
};

Event* find_event(ze_event_handle_t handle);
// Null if there is no memory.
Event* event_of(ze_event_handle_t handle);
void forget_event(ze_event_handle_t handle);

// Call it before the command is submitted. The run is held. Null, with the loss counted, if there is no
// memory.
Run* begin_run(const Run& run);
void release_runs(uint64_t correlation, size_t count);
void cancel(Run& run);

// Takes the timestamps if they are there, and returns whether the wait is over.
bool poll(Run& run);
// The same, but gives up if they are not.
void poll_for_last_time(Run* run);
// A device is to copy the timestamps of the event's run to the marker.
void expect_copy(Event& event, Marker* marker, bool owns_marker);
void end_runs_in(const Context& context);

enum class Untimed : uint8_t { kOverwritten, kUnsupported, kOverlapping, kCount };
void count_untimed(Untimed why, uint64_t count = 1);

// Delivers the runs that have finished, and with `is_final` gives up on the rest.
void collect(bool is_final);
// Those that are yet to be delivered.
uint64_t count_runs();
// In the child of a fork: they are the parent's.
void forget_runs();

}  // namespace wavelens::level_zero
