#pragma once

#include <span>

#include "probes/gpu/tracer.hpp"

namespace wavelens::gpu {

// Passes on what was measured inside kernels: PC samples, the code that they fall in, and counters.
class Measurements {
 public:
  constexpr explicit Measurements(Tracer& tracer) : tracer_(tracer) {}

  // The number by which a stall reason or counter goes from now on.
  uint32_t define_term(std::string_view name);

  void add_code(uint64_t code, std::string_view bytes) const;
  // `correlation` is 0 if the samples may be of any launch of the function. Those of a pause are left out.
  bool wants_samples_of(uint64_t correlation) const { return !tracer_.was_launched_in_pause(correlation); }
  void add_samples(uint64_t correlation, DeviceKey device, uint64_t code, std::string_view function,
                   std::span<const ring::GpuPcCount> counts) const;

  // Before the launching call is left. It was made at `start_ticks`.
  void add_replayed_kernel(uint64_t correlation, DeviceKey device, std::string_view kernel,
                           uint64_t start_ticks, int64_t duration_ns,
                           std::span<const ring::GpuCounterValue> values) const;
  // These take `start_ns` on the clock of Library::now_ns.
  void add_counted_kernel(uint64_t correlation, DeviceKey device, std::string_view kernel, int64_t start_ns,
                          std::span<const ring::GpuCounterValue> values, const ring::GpuPass& pass) const;
  void add_device_counters(DeviceKey device, int64_t start_ns, std::span<const ring::GpuCounterValue> values,
                           const ring::GpuPass& pass = {}) const;

  void add_thread_trace(uint32_t gpu, uint64_t engine, uint64_t dispatch, std::string_view bytes) const;

  // Once for each process. `option` has made its kernels run one at a time.
  void report_serialising(const char* option);

 private:
  template <class Head, class Value>
  void write_in_parts(ring::GpuEvent kind, std::string_view name, const Head& head,
                      std::span<const Value> values) const;

  Tracer& tracer_;
  std::atomic<uint32_t> last_term_ = 0;
  std::atomic<bool> has_reported_serialising_ = false;
};

// Reports a loss if the user asked to have anything measured inside kernels.
void refuse_detail(const Tracer& tracer, const char* because, const char* remedy);

// snprintf into a buffer that lasts as long as the expression.
struct Sentence {
  [[gnu::format(printf, 2, 3)]] explicit Sentence(const char* format, ...);
  char text[512];
};

}  // namespace wavelens::gpu
