#include "probes/opencl/commands.hpp"

#include <utility>

#include "probes/gpu/flusher.hpp"

namespace wavelens::opencl {
namespace {

// After this many, a thread that submits does the collecting, so that it cannot outrun ours.
constexpr uint32_t kMostUncollected = 8192;
constexpr int64_t kLongestWait = 200 * kMillisecond;

struct Finished {
  const Submitted* submitted;
  uint32_t queue;
  int64_t start_ns;
  int64_t end_ns;
};

// Under objects_lock.
gpu::Vector<Queue*> newly_busy;
uint32_t uncollected = 0;

// Under collector_lock, which is taken before objects_lock.
pthread_mutex_t collector_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
gpu::Vector<Queue*> busy;
gpu::Vector<Finished> finished;
gpu::TickRate tick_rate;

std::atomic<bool> has_exit_handler;

// A driver may call the program back under a lock that the collector needs, or from the collector's own
// release of an event. So a thread of the program's does not wait for long.
class CollectorTurn {
 public:
  CollectorTurn() {
    const timespec deadline = to_timespec(clock_ns(CLOCK_REALTIME) + kLongestWait);
    is_ours_ = pthread_mutex_timedlock(&collector_lock, &deadline) == 0;
  }
  CollectorTurn(const CollectorTurn&) = delete;
  CollectorTurn& operator=(const CollectorTurn&) = delete;
  ~CollectorTurn() {
    if (is_ours_) pthread_mutex_unlock(&collector_lock);
  }
  explicit operator bool() const { return is_ours_; }

 private:
  gpu::Aside aside_{tracer};
  bool is_ours_;
};

void take_submitted() {
  const gpu::Locked locked(tracer, objects_lock);
  uncollected = 0;
  newly_busy.erase_if([](Queue* queue) { return busy.push(queue); });
  busy.erase_if([](Queue* queue) {
    if (queue->watched.empty()) std::swap(queue->watched, queue->submitted);
    queue->submitted.erase_if([&](const Submitted& submitted) { return queue->watched.push(submitted); });
    queue->is_busy = !queue->watched.empty() || !queue->submitted.empty();
    if (queue->is_busy) return false;
    queue->watched.release();
    queue->submitted.release();
    return true;
  });
}

// Its stamps also tell where the device's clock stands. They are 0 if the driver has none.
Finished read_times(const Submitted& submitted, uint32_t queue, double ticks_per_ns) {
  const auto stamp = [&](cl_profiling_info what) {
    return static_cast<int64_t>(
        ask<cl_ulong>(0, next(submitted.event).clGetEventProfilingInfo, submitted.event, what));
  };
  const Finished times{&submitted, queue, stamp(CL_PROFILING_COMMAND_START), stamp(CL_PROFILING_COMMAND_END)};
  if (times.start_ns <= 0 || times.end_ns < times.start_ns) return {&submitted, queue, 0, 0};
  gpu::BoundedClock& clock = submitted.device->clock;
  const int64_t queued = stamp(CL_PROFILING_COMMAND_QUEUED);
  const bool is_credible = queued > 0 && queued <= times.start_ns;
  clock.add_not_before({submitted.call_start, is_credible ? queued : times.start_ns}, ticks_per_ns);
  if (is_credible && !has_made_gates()) clock.add_not_after({submitted.call_end, queued}, ticks_per_ns);
  if (const uint64_t opening = opening_of(submitted.gate))
    clock.add_not_before({opening, times.start_ns}, ticks_per_ns);
  if (submitted.done_by != 0) clock.add_not_after({submitted.done_by, times.end_ns}, ticks_per_ns);
  return times;
}

void deliver_finished(gpu::Delivery& delivery, double ticks_per_ns) {
  const Device* device = nullptr;
  gpu::DeviceClock estimate;
  for (const auto& [submitted, queue, start_ns, end_ns] : finished) {
    if (std::exchange(device, submitted->device) != submitted->device)
      estimate = submitted->device->clock.estimate(ticks_per_ns);
    const gpu::DeviceClock clock = estimate.not_before({submitted->call_start, start_ns});
    submitted->command.deliver(delivery,
                               {submitted->correlation, start_ns, end_ns, device->key, queue, 0, &clock});
  }
  finished.clear();
}

// Returns how many commands ended with no times.
uint64_t collect_queue(Queue& queue, bool is_final, gpu::Delivery& delivery, double ticks_per_ns) {
  uint64_t untimed = 0;
  for (Submitted& submitted : queue.watched) {
    const cl_icd_dispatch& driver = next(submitted.event);
    const cl_int status =
        ask(CL_INVALID_EVENT, driver.clGetEventInfo, submitted.event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status > CL_COMPLETE && !is_final) {
      if (queue.is_out_of_order) continue;
      break;
    }
    if (status > CL_COMPLETE) {
      submitted.command.deliver(delivery, {submitted.correlation});
    } else {
      const Finished times =
          status == CL_COMPLETE ? read_times(submitted, queue.number, ticks_per_ns) : Finished{};
      untimed += times.start_ns != 0 && finished.push(times) ? 0 : 1;
    }
    driver.clReleaseEvent(std::exchange(submitted.event, nullptr));
  }
  deliver_finished(delivery, ticks_per_ns);
  queue.watched.erase_if([](const Submitted& submitted) { return submitted.event == nullptr; });
  return untimed;
}

void collect_in_turn(bool is_final) {
  take_submitted();
  if (busy.empty()) return;
  const double ticks_per_ns = tick_rate.ticks_per_ns(tracer.host());
  gpu::Delivery delivery(tracer);
  uint64_t untimed = 0;
  for (Queue* queue : busy) untimed += collect_queue(*queue, is_final, delivery, ticks_per_ns);
  if (untimed == 0) return;
  tracer.report_loss("OpenCL commands failed or were given no times by their driver, so they are left out",
                     "Check the status of the program's events.", untimed);
}

// A wait that has just returned bounds the device's clock. Once the process is exiting, no thread of ours is
// left to collect.
void after_wait(cl_command_queue id, cl_event event, uint64_t wait_start) {
  const uint64_t now = tracer.host().ticks();
  if (const gpu::Locked locked(tracer, objects_lock); Queue* queue = find_queue(id)) {
    Submitted* last = queue->submitted.empty() ? nullptr : &queue->submitted.back();
    if (last != nullptr && last->done_by == 0 &&
        (event != nullptr ? last->event == event : last->call_end < wait_start))
      last->done_by = now;
  }
  if (gpu::has_stopped_flushing()) collect_now();
}

cl_int finish(cl_command_queue id) {
  const TracedCall call({"clFinish", 0, gpu::CallKind::kSynchronize});
  const uint64_t start = tracer.host().ticks();
  const cl_int error = next(id).clFinish(id);
  if (error == CL_SUCCESS) after_wait(id, nullptr, start);
  return error;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  const TracedCall call({"clWaitForEvents", 0, gpu::CallKind::kSynchronize});
  const cl_icd_dispatch& driver = next(count != 0 && events != nullptr ? events[0] : nullptr);
  const cl_int error = driver.clWaitForEvents(count, events);
  if (error != CL_SUCCESS || count == 0 || events == nullptr) return error;
  cl_event last = events[count - 1];
  after_wait(ask<cl_command_queue>(nullptr, driver.clGetEventInfo, last, CL_EVENT_COMMAND_QUEUE), last, 0);
  return error;
}

// In the collector's turn.
bool holds(cl_event event) {
  const auto is_in = [&](const gpu::Vector<Submitted>& commands) {
    return std::any_of(commands.begin(), commands.end(),
                       [&](const Submitted& each) { return each.event == event; });
  };
  cl_command_queue id =
      ask<cl_command_queue>(nullptr, next(event).clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  const gpu::Locked locked(tracer, objects_lock);
  const Queue* queue = find_queue(id);
  return queue != nullptr && (is_in(queue->submitted) || is_in(queue->watched));
}

cl_int get_event_info(cl_event event, cl_event_info what, size_t size, void* value, size_t* size_out) {
  const TracedCall call = minor_call("clGetEventInfo");
  const auto get_info = next(event).clGetEventInfo;
  if (what != CL_EVENT_REFERENCE_COUNT || value == nullptr)
    return get_info(event, what, size, value, size_out);
  const CollectorTurn turn;
  const cl_int error = get_info(event, what, size, value, size_out);
  if (error == CL_SUCCESS && turn && holds(event)) --*static_cast<cl_uint*>(value);
  return error;
}

// Returns how many commands have been added since the last collection, or 0 if there is no memory.
uint32_t add_to(Queue& queue, const Submitted& submitted) {
  const gpu::Locked locked(tracer, objects_lock);
  if (!queue.is_busy) queue.is_busy = newly_busy.push(&queue);
  return queue.is_busy && queue.submitted.push(submitted) ? ++uncollected : 0;
}

}  // namespace

Submission::Submission(const char* name, cl_command_queue queue, std::span<const cl_event> waits,
                       cl_event* programs_event, cl_bool blocks)
    : call_({name, tracer.new_correlation(),
             blocks != 0 ? gpu::CallKind::kSynchronize : gpu::CallKind::kSubmit}),
      id_(queue),
      programs_event_(programs_event),
      blocks_(blocks != 0),
      gate_(closed_gate_among(waits)) {}

void Submission::watch(const Command& command, uint64_t call_end) {
  call_.set_bytes(command.bytes);
  if (*event() == nullptr) return;
  const Submitted submitted{command,
                            *event(),
                            queue_ == nullptr ? nullptr : queue_->device,
                            call_.correlation(),
                            call_start_,
                            call_end,
                            gate_,
                            blocks_ ? call_end : 0};
  const cl_icd_dispatch& driver = next(id_);
  if (programs_event_ != nullptr) driver.clRetainEvent(submitted.event);
  const bool is_work = command.kind != Command::Kind::kNone;
  const uint32_t waiting =
      is_work && queue_ != nullptr && queue_->has_profiling ? add_to(*queue_, submitted) : 0;
  if (waiting == 0) driver.clReleaseEvent(submitted.event);
  if (waiting == 0 && is_work) {
    tracer.report_loss(
        "OpenCL commands have no times, because profiling could not be turned on for their queue",
        "Have the program create its queues with CL_QUEUE_PROFILING_ENABLE.");
  }
  if (waiting >= kMostUncollected || (blocks_ && gpu::has_stopped_flushing())) collect_now();
}

void start_collecting() {
  tick_rate.start(tracer.host());
}

void collect(bool is_final) {
  const gpu::Locked locked(tracer, collector_lock);
  collect_in_turn(is_final);
}

void collect_now() {
  if (const CollectorTurn turn; turn) collect_in_turn(false);
}

void finish_before_drivers_do() {
  if (!has_exit_handler.exchange(true)) std::atexit(gpu::stop_flushing);
}

// Another thread may have been collecting, so nothing of the collector's can be trusted, or freed.
void forget_commands() {
  collector_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  for (const gpu::Vector<Queue*>& queues : {newly_busy, busy}) {
    for (Queue* queue : queues) {
      queue->submitted = queue->watched = {};
      queue->is_busy = false;
    }
  }
  newly_busy = busy = {};
  finished = {};
}

void add_wait_hooks(cl_icd_dispatch& hooks) {
  hooks.clFinish = finish;
  hooks.clWaitForEvents = wait_for_events;
  hooks.clGetEventInfo = get_event_info;
}

}  // namespace wavelens::opencl
