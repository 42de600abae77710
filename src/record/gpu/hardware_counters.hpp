#pragma once

#include "base/recent_map.hpp"
#include "format/gpu_counters.hpp"
#include "record/gpu/counter_passes.hpp"
#include "record/gpu/terms.hpp"
#include "record/gpu/work_writer.hpp"

namespace wavelens::record {

// Puts one process's hardware counters into its batch: a kernel's on its span, and a device's on its track.
class GpuHardwareCounters {
 public:
  GpuHardwareCounters(ProcessBatch& out, GpuWorkWriter& work, const GpuTerms& terms)
      : builder_(out.builder), work_(work), terms_(terms), passes_(out.run.options.gpu_detail.passes) {}

  // `values` are GpuCounterValues.
  void add_of_device(const ring::GpuCounters& head, std::string_view values);
  void add_of_kernel(const ring::GpuCounters& head, GpuName& name, std::string_view values);

  // Work waits here for its counters. A replayed kernel's come before the end of its call, and another's
  // at about the time of its record.
  void hold(const ring::GpuWork& work, GpuName& name, std::string_view values);
  void add_call(uint64_t link) { calls_.set(link, round_); }

  void before_batch(bool is_last);

 private:
  struct Held {
    ring::GpuWork work;
    GpuName* name;
    std::string values;
    uint64_t round;
  };
  struct Counted {
    ring::GpuCounters head;
    GpuName* name;
    uint64_t round;
    format::CounterValues values;
  };
  using CountedByLink = std::multimap<uint64_t, Counted>;  // a graph's kernels share theirs

  template <class Visit>
  void for_each_value(std::string_view values, Visit visit);
  CountedByLink::iterator counters_of(const Held& held);
  format::CounterValues merge_passes(Counted& counted, std::string_view shape);
  bool release(Held& held, bool is_last);
  void write(ring::GpuWork work, std::string_view values, Counted& counted);

  format::BatchBuilder& builder_;
  GpuWorkWriter& work_;
  const GpuTerms& terms_;
  CounterPasses* passes_;
  uint64_t round_ = 1;                          // of before_batch
  RecentMap<uint64_t> calls_{size_t{1} << 18};  // the round in which each was read
  RecentMap<bool> replayed_{size_t{1} << 16};
  std::vector<Held> held_;
  CountedByLink counted_;
  std::map<CounterPasses::Kernel, format::CounterValues> latest_;  // where launches take the passes in turn
};

}  // namespace wavelens::record
