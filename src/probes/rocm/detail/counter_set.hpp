#pragma once

#include "probes/gpu/containers.hpp"
#include "probes/gpu/measurements.hpp"
#include "probes/gpu/plan.hpp"
#include "probes/rocm/detail/calls.hpp"

namespace wavelens::rocm {

using CounterInfo = rocprofiler_counter_info_v0_t;

// All that a GPU has. The SDK keeps their texts. The caller releases the list.
rocprofiler_status_t list_counters(const rocprofiler_agent_v0_t& agent, gpu::Vector<CounterInfo>& all);

// The plan's counters on one GPU, in passes that its hardware can count. It lasts for good.
class CounterSet {
 public:
  struct Counter {
    CounterInfo info;
    uint32_t pass;
    uint32_t term;
  };
  struct Listener {
    void* self;
    void (*add_problem)(void* self, const char* cause, const char* remedy);
  };

  // A counter that is left out is told to the listener.
  void choose(const rocprofiler_agent_v0_t& agent, const gpu::Plan& plan, const Listener& listener);
  void define_terms(gpu::Measurements& out);

  std::span<const Counter> counters() const { return {counters_.begin(), counters_.size()}; }
  uint32_t passes() const { return static_cast<uint32_t>(configs_.size()); }
  rocprofiler_counter_config_id_t config(uint64_t turn) const { return configs_.begin()[turn % passes()]; }

  // Each counter's sum over its instances. The caller releases the list.
  gpu::Vector<ring::GpuCounterValue> sum(std::span<const rocprofiler_counter_record_t> records) const;
  ring::GpuPass describe(int64_t counted_ns) const;

 private:
  rocprofiler_status_t add(const CounterInfo& info);
  rocprofiler_status_t add_to_pass(const CounterInfo& info, uint32_t pass);

  const rocprofiler_agent_v0_t* agent_ = nullptr;
  gpu::Vector<Counter> counters_;
  gpu::Vector<rocprofiler_counter_config_id_t> configs_;  // by pass
};

}  // namespace wavelens::rocm
