#include "probes/gpu/tracer.hpp"

#include <dlfcn.h>

#include "probes/gpu/paused_calls.hpp"

namespace wavelens::gpu {
namespace {

// The calls that this thread is in, outermost first.
struct OpenCalls {
  static constexpr unsigned kDeepest = 3;
  unsigned depth;
  bool is_paused;
  uint64_t start_ticks[kDeepest];
  uint64_t correlations[kDeepest];
};

// A probe is loaded late, when the loader may have no static thread-local space left.
[[gnu::tls_model("global-dynamic")]] thread_local OpenCalls open_calls;

constinit PausedCalls paused_calls;

}  // namespace

bool Tracer::connect() {
  host_ = static_cast<const runtime::ProbeHost*>(dlsym(RTLD_DEFAULT, runtime::kProbeHostSymbol));
  return host_ != nullptr && host_->is_recording();
}

bool Tracer::claim(void (*step_aside)()) {
  if (host_->attach(flush_and_wait, step_aside)) return true;
  report_displacement();
  return false;
}

void Tracer::start(const Vendor& vendor) {
  vendor_ = vendor;
  read_clock();
  start_flushing(vendor.flush);
}

void Tracer::stop() {
  stop_flushing();
  report_displacement();
}

void Tracer::report_displacement() const {
  report_loss("GPU work was not recorded from the moment that the program started a profiler of its own",
              "Turn off that profiler, such as torch.profiler, to record all of it.");
}

void Tracer::enter(const Call& call) {
  OpenCalls& open = open_calls;
  const unsigned depth = open.depth++;
  if (depth >= OpenCalls::kDeepest) return;
  if (depth == 0) open.is_paused = !host_->is_measuring();
  paused_calls.note(call.correlation, open.is_paused);
  open.correlations[depth] = call.correlation;
  open.start_ticks[depth] = host_->ticks();
}

void Tracer::leave(const Call& call, bool has_launched_kernel) {
  OpenCalls& open = open_calls;
  if (open.depth == 0) return;  // it began before we did
  const unsigned depth = --open.depth;
  if (depth >= OpenCalls::kDeepest || (depth > 0 && open.correlations[depth - 1] == call.correlation)) return;

  if (open.is_paused) return;

  ring::SpanRecord span;
  span.ticks = open.start_ticks[depth];
  span.duration = host_->ticks() - span.ticks;
  span.link_out = call.correlation;
  const void* const hidden[] = {reinterpret_cast<const void*>(&start_flushing), vendor_.plumbing[0],
                                vendor_.plumbing[1], vendor_.plumbing[2]};
  host_->write_call(span, call.name, unwind::Registers::here(), {hidden, std::size(hidden)});
  if (has_launched_kernel) last_launch_.store(call.correlation, std::memory_order_relaxed);
}

DeviceClock Tracer::read_clock() {
  pthread_mutex_lock(&clock_lock_);
  clock_.add_reading(read_beside_ticks(host_->ticks, vendor_.now_ns));
  const DeviceClock copy = clock_;
  pthread_mutex_unlock(&clock_lock_);
  return copy;
}

Tracer::Delivery::Delivery(Tracer& tracer) : tracer_(tracer), clock_(tracer.read_clock()) {}

Tracer::Delivery::~Delivery() {
  if (unfinished_ == 0) return;
  tracer_.report_loss("kernels or copies had not finished when the program ended, so they have no time",
                      "Have the program synchronise with the device before it exits.", unfinished_);
}

void Tracer::Delivery::add(const Work& work) {
  std::atomic<uint64_t>& latest = tracer_.latest_delivered_;
  if (work.correlation > latest.load(std::memory_order_relaxed))
    latest.store(work.correlation, std::memory_order_relaxed);
  if (paused_calls.contains(work.correlation)) return;
  if (work.start_ns <= 0 || work.end_ns < work.start_ns) {
    ++unfinished_;
    return;
  }
  ring::SpanRecord span;
  span.ticks = clock_.ticks_at(work.start_ns);
  span.duration = work.end_ns - work.start_ns;
  span.bytes = work.bytes;
  span.link_in = work.correlation;
  span.device = static_cast<int32_t>(work.device);
  span.queue = work.queue;
  span.category = work.category;
  tracer_.host_->write_device_span(span, work.name, work.values);
}

void Tracer::count_dropped(uint64_t count) const {
  if (count == 0) return;
  report_loss("the vendor's library dropped records of kernels or copies",
              "It ran out of memory for them: leave more free on the device and the host.", count);
}

void Tracer::report_loss(std::string_view reason, std::string_view remedy, uint64_t count) const {
  host_->write_loss(source_, reason, remedy, count);
}

void Tracer::check_last_launch() {
  if (last_launch_.exchange(0) <= latest_delivered_) return;
  report_loss(
      "kernels were launched of which the device gave no record",
      "Another profiler in the program, such as torch.profiler, may have taken over: record without it.");
}

}  // namespace wavelens::gpu
