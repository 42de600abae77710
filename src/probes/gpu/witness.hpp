#pragma once

#include <optional>

#include "format/fault_records.hpp"
#include "probes/gpu/tracer.hpp"

namespace wavelens::gpu {

// Passes on what `wavelens catch` needs: launches by name, what has ended well, faults and waves.
class Witness {
 public:
  constexpr explicit Witness(const Tracer& tracer) : tracer_(tracer) {}

  bool is_on() const { return wants(ring::kCatchesFaults); }
  bool is_precise() const { return wants(ring::kIsPrecise); }
  bool dumps_waves() const { return wants(ring::kDumpsWaves); }

  struct Stream {
    uint64_t context = 0;
    uint64_t handle = ring::FaultSettled::kAllStreams;
  };

  // Within the launching call. The name may be mangled, and is empty for a graph.
  void note_launch(uint64_t correlation, const Stream& stream, std::string_view kernel) const;
  // A wait that began then has ended well.
  void note_settled(const Stream& stream, uint64_t start_ticks) const;
  // In the call that returned the error. `culprit` is the correlation of the launch that caused it, or 0.
  // The error comes back from every later call too, so only the first counts.
  void note_error(std::string_view reason, uint64_t culprit);
  // On a thread of the vendor's.
  void note_fault(std::string_view reason, std::optional<uint64_t> address) const;

  // All on one thread.
  void add_wave(const ring::FaultWave& wave, std::string_view reason) const;
  void add_text(std::string_view title, std::string_view text) const;
  void end_waves() const;

 private:
  bool wants(ring::Catching bit) const { return (tracer_.host().session->catching & bit) != 0; }
  template <class Record>
  void write(std::string_view name, const Record& record, runtime::CallSite site = nullptr,
             std::string_view tail = {}) const {
    tracer_.write(ring::GpuEvent::kFault, tracer_.host().ticks(), name, record, site, tail);
  }

  const Tracer& tracer_;
  std::atomic<bool> has_told_error_ = false;
};

}  // namespace wavelens::gpu
