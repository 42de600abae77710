#include "probes/level_zero/runs.hpp"

#include <utility>

namespace wavelens::level_zero {
namespace {

using State = Run::State;

// After this many, a thread that submits does the collecting, so that it cannot outrun ours.
constexpr uint32_t kMostUncollected = 2048;

struct Explanation {
  const char* reason;
  const char* remedy;
};

constexpr Explanation kExplanations[] = {
    {"Level Zero commands have no times, because their events were reset, signalled again or destroyed first",
     "Have the program wait for an event before it uses it again."},
    {"Level Zero commands have no times, because their driver or their kind of command list gives none",
     "Use command lists that are neither mutable, cloneable nor captured into a graph."},
    {"Level Zero commands have no times, because their list was executed again while it was still running",
     "Have the program wait for a command list before it executes it again."}};
static_assert(std::size(kExplanations) == static_cast<size_t>(Untimed::kCount));

gpu::HandleMap<Event> events;
gpu::Vector<Run*> runs;
uint32_t uncollected = 0;
uint64_t collections = 0;
uint64_t untimed[std::size(kExplanations)];

void end_wait(Run& run, State state) {
  if (run.state == State::kWaiting) {
    for (Run** watcher : run.watchers) {
      if (watcher != nullptr && *watcher == &run) *watcher = nullptr;
    }
    if (Event* event = events.find(run.programs_event)) {
      if (event->run == &run) event->run = nullptr;
      if (run.is_copied && event->copies_due > 0) --event->copies_due;
    }
    // A marker that was given up on may still be signalled.
    if (run.owns_marker && state != State::kLost) give_back(run.marker);
  }
  run.state = state;
}

// An event keeps an earlier run's timestamps until a device gets to its reset.
bool read_stamps(const Run& run, const Event* event, ze_kernel_timestamp_result_t& result) {
  if (run.is_copied) {
    if (api.zeEventQueryStatus(run.marker->event) != ZE_RESULT_SUCCESS) return false;
    result = *run.marker->copy;
    return true;
  }
  if (run.marker != nullptr)
    return api.zeEventQueryKernelTimestamp(run.marker->event, &result) == ZE_RESULT_SUCCESS;
  return event != nullptr && event->copies_due == 0 &&
         api.zeEventQueryKernelTimestamp(run.programs_event, &result) == ZE_RESULT_SUCCESS &&
         result.global.kernelStart != event->last_seen.global.kernelStart &&
         result.global.kernelEnd != event->last_seen.global.kernelEnd;
}

void deliver(const Run& run, gpu::Delivery& delivery) {
  Device& device = *run.device;
  if (std::exchange(device.read_in, collections) != collections) device.has_time = device.timer.read();
  if (!device.has_time) return count_untimed(Untimed::kUnsupported);
  const int64_t end = device.timer.ns_at(run.stamps.kernelEnd);  // which is recent, unlike the start
  const int64_t start = end - device.timer.ns_between(run.stamps.kernelStart, run.stamps.kernelEnd);
  const gpu::DeviceClock clock = device.timer.clock().not_before({run.call_start, start});
  run.command.deliver(delivery, {run.correlation, start, end, device.key, run.queue, run.node, &clock});
}

void report_untimed() {
  for (size_t i = 0; i < std::size(untimed); ++i) {
    if (untimed[i] != 0)
      tracer.report_loss(kExplanations[i].reason, kExplanations[i].remedy, std::exchange(untimed[i], 0));
  }
}

// A run that a marker times does not need the program's event.
void detach(Event& event) {
  if (event.run != nullptr && event.run->marker == nullptr) poll_for_last_time(event.run);
  event.run = nullptr;
}

}  // namespace

Event* find_event(ze_event_handle_t handle) {
  return events.find(handle);
}

Event* event_of(ze_event_handle_t handle) {
  return handle == nullptr ? nullptr : events.find_or_add(handle);
}

void forget_event(ze_event_handle_t handle) {
  if (Event* event = events.find(handle)) detach(*event);
  events.erase(handle);
}

Run* begin_run(const Run& run) {
  if (++uncollected >= kMostUncollected) collect(false);
  Run* kept = gpu::make_copy(run);
  if (kept == nullptr || !runs.push(kept)) {
    std::free(kept);
    tracer.count_dropped(1);
    return nullptr;
  }
  kept->is_held = true;
  if (Event* event = events.find(run.programs_event)) {
    detach(*event);
    event->run = kept;
    event->is_stood_in_for = run.marker != nullptr;
    if (ze_kernel_timestamp_result_t old{};
        run.marker == nullptr &&
        api.zeEventQueryKernelTimestamp(run.programs_event, &old) == ZE_RESULT_SUCCESS) {
      event->last_seen = old;
    }
  }
  return kept;
}

// Runs are in the order in which they began, so these are near the end.
void release_runs(uint64_t correlation, size_t count) {
  for (Run** run = runs.end(); count != 0 && run != runs.begin();) {
    if ((*--run)->correlation != correlation) continue;
    (*run)->is_held = false;
    --count;
  }
}

void cancel(Run& run) {
  end_wait(run, State::kCancelled);
}

bool poll(Run& run) {
  if (run.state != State::kWaiting) return true;
  Event* event = events.find(run.programs_event);
  ze_kernel_timestamp_result_t result{};
  if (!read_stamps(run, event, result)) return false;
  if (event != nullptr && (run.is_copied || event->run == &run)) event->last_seen = result;
  run.stamps = result.global;
  end_wait(run, State::kTimed);
  return true;
}

void poll_for_last_time(Run* run) {
  if (run == nullptr || poll(*run)) return;
  // Copies that are due hold back the reading of an event, and they belong to earlier runs.
  if (const Event* event = events.find(run->programs_event); event != nullptr && event->copies_due != 0) {
    for (Run* earlier : runs) {
      if (earlier->programs_event == run->programs_event) poll(*earlier);
    }
    if (run->state != State::kWaiting) return;
  }
  end_wait(*run, State::kLost);
  count_untimed(Untimed::kOverwritten);
}

void expect_copy(Event& event, Marker* marker, bool owns_marker) {
  Run& run = *std::exchange(event.run, nullptr);
  run.marker = marker;
  run.owns_marker = owns_marker;
  run.is_copied = true;
  ++event.copies_due;
}

// The timers are read now, in case the driver goes with the context.
void end_runs_in(const Context& context) {
  for (Run* run : runs) {
    if (run->context == &context) poll_for_last_time(run);
  }
  collect(false);
}

void count_untimed(Untimed why, uint64_t count) {
  untimed[static_cast<size_t>(why)] += count;
}

void collect(bool is_final) {
  uncollected = 0;
  ++collections;
  gpu::Delivery delivery(tracer);
  runs.erase_if([&](Run* run) {
    if (run->is_held || (!poll(*run) && !is_final)) return false;
    if (run->state == State::kTimed) deliver(*run, delivery);
    if (run->state == State::kWaiting) {
      run->command.deliver(delivery, {run->correlation});
      end_wait(*run, State::kLost);
    }
    std::free(run);
    return true;
  });
  report_untimed();
}

uint64_t count_runs() {
  return std::count_if(runs.begin(), runs.end(), [](const Run* run) {
    return run->state == State::kWaiting || run->state == State::kTimed;
  });
}

void forget_runs() {
  for (Run* run : runs) end_wait(*run, State::kLost);
  runs.clear();
  std::fill(std::begin(untimed), std::end(untimed), 0);
}

}  // namespace wavelens::level_zero
