#pragma once

#include "record/gpu/code_objects.hpp"
#include "record/gpu/kernel_runs.hpp"
#include "record/gpu/terms.hpp"

namespace wavelens::record {

// Puts one process's PC samples under the call paths that launched their kernels. They wait for those
// kernels' records, which come later.
class GpuPcSamples {
 public:
  GpuPcSamples(ProcessBatch& out, GpuWorkWriter& work, const GpuTerms& terms)
      : out_(out), work_(work), terms_(terms), code_(out), runs_(out.run.clock) {}

  GpuCodeObjects& code() { return code_; }
  KernelRuns& runs() { return runs_; }

  // `counts` are GpuPcCounts.
  void add(uint64_t ticks, const ring::GpuPcSamples& head, const GpuName& function, std::string_view counts);
  void before_batch(bool is_last);

 private:
  using Shares = std::vector<KernelRuns::Share>;

  struct Reading {
    uint64_t ticks;
    ring::GpuPcSamples head;
    const GpuName* function;
    std::vector<ring::GpuPcCount> counts;
    bool has_waited = false;
    uint32_t batches_without_kernel = 0;
  };

  bool settle(Reading& reading, bool is_last);
  bool settle_by_call(Reading& reading, bool is_last);
  const Shares& shares_by_time(const Reading& reading);
  void distribute(const Reading& reading, const Shares& shares);
  void count(const KernelRuns::Run& run, const Frame& frame, uint32_t reason, int64_t samples);
  void write_samples();
  void write_instructions();

  ProcessBatch& out_;
  GpuWorkWriter& work_;
  const GpuTerms& terms_;
  GpuCodeObjects code_;
  KernelRuns runs_;
  std::vector<Reading> waiting_;
  double phase_ = 0;

  // These last for one batch.
  std::map<std::tuple<uint64_t, ring::DeviceKey, const GpuName*, uint64_t>, Shares> known_shares_;
  std::map<std::tuple<uint32_t, uint64_t, KeptPath>, format::Sample>
      samples_;  // by track and stretch of time

  std::map<std::pair<KeptPath, uint32_t>, int64_t> by_reason_;
  uint64_t batches_ = 0;
};

}  // namespace wavelens::record
