#include "probes/gpu/tracer.hpp"

#include <dlfcn.h>

#include <utility>

#include "probes/gpu/flusher.hpp"
#include "probes/gpu/paused_calls.hpp"

namespace wavelens::gpu {
namespace {

using ring::GpuEvent;

constexpr std::string_view kSourceNames[] = {"cuda", "rocm", "opencl", "level_zero"};
static_assert(std::size(kSourceNames) == static_cast<size_t>(ring::GpuSource::kCount));

// The calls that this thread is in, outermost first.
struct OpenCalls {
  static constexpr unsigned kDeepest = 4;
  unsigned depth;
  bool is_paused;
  uint64_t start_ticks[kDeepest];
  uint64_t correlations[kDeepest];
};

// A probe is loaded late, when the loader may have no static thread-local space left.
[[gnu::tls_model("global-dynamic")]] thread_local OpenCalls open_calls;

constinit PausedCalls paused_calls;
Tracer* started = nullptr;

}  // namespace

bool Tracer::connect() {
  host_ = static_cast<const runtime::ProbeHost*>(dlsym(RTLD_DEFAULT, runtime::kProbeHostSymbol));
  hidden_[0] = reinterpret_cast<const void*>(&flush_started);
  return host_ != nullptr && host_->is_recording() && host_->session->gpu != ring::GpuMode::kOff;
}

bool Tracer::claim(void (*step_aside)()) {
  if (host_->claim_cupti(step_aside)) return true;
  report_displacement();
  return false;
}

void Tracer::start(const Library& library) {
  library_ = library;
  std::copy(std::begin(library.plumbing), std::end(library.plumbing), hidden_ + 1);
  read_clock();
  started = this;
  host_->attach(flush_and_wait);
  start_flushing(flush_started);
}

void Tracer::stop() {
  stop_flushing();
  is_resting_ = false;  // nothing may wake the library now
  report_displacement();
}

void Tracer::report_displacement() const {
  report_loss("GPU work was not recorded from the moment that the program started a profiler of its own",
              "Turn off that profiler, such as torch.profiler, to record all of it.");
}

bool Tracer::enter(const Call& call) {
  OpenCalls& open = open_calls;
  const unsigned depth = open.depth++;
  if (depth == 0) open.is_paused = !host_->is_measuring();
  if (call.correlation != 0) paused_calls.note(call.correlation, open.is_paused);
  if (open.is_paused) return false;
  if (is_resting_) wake();
  if (depth < OpenCalls::kDeepest) {
    open.correlations[depth] = call.correlation;
    open.start_ticks[depth] = host_->ticks();
  }
  return true;
}

[[gnu::noinline]] void Tracer::leave(const Call& call) {
  OpenCalls& open = open_calls;
  if (open.depth == 0) return;  // it began before we did
  const unsigned depth = --open.depth;
  if (open.is_paused || depth >= OpenCalls::kDeepest) return;
  if (depth > 0 && call.correlation != 0 && open.correlations[depth - 1] == call.correlation) return;

  const uint64_t start = open.start_ticks[depth];
  const ring::GpuCall body{host_->ticks() - start, gpu_link(source_, call.correlation),
                           host_->followed_handoff(), call.bytes, call.kind};
  write(GpuEvent::kCall, start, call.name, body, runtime::site_of(__builtin_frame_address(0)));
}

void Tracer::describe_device(DeviceKey device, std::string_view model) const {
  write(GpuEvent::kDevice, host_->ticks(), model, device);
}

// Even in a pause, as the graph may be replayed after it.
[[gnu::noinline]] void Tracer::note_graph_node(uint64_t node) const {
  write(GpuEvent::kGraphNode, host_->ticks(), {},
        ring::GpuGraphNode{gpu_link(source_, node), 0, host_->followed_handoff()},
        runtime::site_of(__builtin_frame_address(0)));
}

void Tracer::note_graph_node_copy(uint64_t node, uint64_t original) const {
  write(GpuEvent::kGraphNode, host_->ticks(), {},
        ring::GpuGraphNode{gpu_link(source_, node), gpu_link(source_, original), 0});
}

[[gnu::noinline]] uint64_t Tracer::start_range(std::string_view name) {
  const uint64_t range = gpu_link(source_, new_correlation());
  if (host_->is_measuring())
    write(GpuEvent::kRangeStart, host_->ticks(), name, range, runtime::site_of(__builtin_frame_address(0)));
  return range;
}

void Tracer::end_range(uint64_t range) const {
  write(GpuEvent::kRangeEnd, host_->ticks(), {}, range);
}

void Tracer::flush_started(bool is_final) {
  started->flush(is_final);
}

void Tracer::flush(bool is_final) {
  library_.flush(is_final);
  if (!is_final) return rest_if_paused();
  if (expected_.exchange(0) <= latest_delivered_) return;
  report_loss(
      "kernels were launched of which the device gave no record",
      "Another profiler in the program, such as torch.profiler, may have taken over: record without it.");
}

// A call looks at the pause and then at is_resting_, and this does the reverse. So either the call wakes the
// library, or this sees that the pause is over.
void Tracer::rest_if_paused() {
  if (library_.set_tracing == nullptr || is_resting_) return;
  const bool is_paused = host_->is_paused_for_long();
  if (!std::exchange(was_paused_at_last_flush_, is_paused) || !is_paused) return;
  pthread_mutex_lock(&rest_lock_);
  is_resting_ = true;
  is_resting_ = host_->is_paused_for_long();
  if (is_resting_) library_.set_tracing(false);
  pthread_mutex_unlock(&rest_lock_);
}

void Tracer::wake() {
  pthread_mutex_lock(&rest_lock_);
  if (is_resting_) library_.set_tracing(true);
  is_resting_ = false;
  pthread_mutex_unlock(&rest_lock_);
}

DeviceClock Tracer::read_clock() {
  if (library_.now_ns == nullptr) return {};
  pthread_mutex_lock(&clock_lock_);
  clock_.add_reading(read_beside_ticks(host_->ticks, library_.now_ns));
  const DeviceClock copy = clock_;
  pthread_mutex_unlock(&clock_lock_);
  return copy;
}

bool Tracer::was_launched_in_pause(uint64_t correlation) const {
  return correlation == 0 ? host_->is_paused() : paused_calls.contains(correlation);
}

void Tracer::count_dropped(uint64_t count) const {
  if (count == 0) return;
  report_loss("the vendor's library dropped records of kernels or copies",
              "It ran out of memory for them: leave more free on the device and the host.", count);
}

void Tracer::report_loss(std::string_view reason, std::string_view remedy, uint64_t count) const {
  host_->write_loss(kSourceNames[static_cast<size_t>(source_)], reason, remedy, count);
}

}  // namespace wavelens::gpu
