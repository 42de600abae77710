#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "record/listener.hpp"
#include "record/proc.hpp"
#include "record/process_batch.hpp"
#include "record/ring_translator.hpp"
#include "record/segment.hpp"

namespace wavelens::record {

class ProcessCalls;
class ProcessWatch;

// One process, from its start or exec to its end or next exec.
class RecordedProcess {
 public:
  // `before_exec` is what had the same pid until now, if anything did.
  RecordedProcess(const Arrival& arrival, std::unique_ptr<Segment> first, const RecordedProcess* before_exec,
                  RunContext& run);

  // One with no runtime, which is sampled from outside. If it `is_new`, all its CPU time so far is charged
  // too.
  RecordedProcess(uint32_t pid, bool is_new, uint32_t pauses, const RecordedProcess* before_exec,
                  RunContext& run);
  RecordedProcess(const RecordedProcess&) = delete;
  RecordedProcess& operator=(const RecordedProcess&) = delete;
  ~RecordedProcess();

  bool is_outside() const { return own_header_ != nullptr; }
  // Only of one that is outside; a runtime says so itself.
  bool has_called_exec() const;
  ProcessWatch& watch() { return *watch_; }

  void change_pauses(uint32_t begun, uint32_t ended);
  void wait_for_resting_probes(int64_t deadline_ns) const { header().wait_for_resting_probes(deadline_ns); }
  bool is_stopped() const { return (header().pauses & ring::kMayBeLong) != 0; }
  bool was_paused() const { return header().was_paused != 0 || header().pauses != 0; }
  // How many programs it has started since the last call that cannot load the runtime.
  uint64_t take_unloadable_starts();
  // Whether it has finished GPU work, or passed a mark, since the last call.
  bool take_progress() {
    return (header().has_progressed.exchange(0) | std::exchange(batch_.has_progressed, false)) != 0;
  }

  uint64_t image() const { return image_; }
  const format::Process& identity() const { return batch_.identity; }
  ProcessBatch& batch() { return batch_; }
  void add_segment(std::unique_ptr<Segment> segment);
  // Null until it has a traced call.
  std::unique_ptr<ProcessCalls>& calls() { return calls_; }

  // Returns how full its fullest ring was, from 0 to 1.
  double drain();
  bool expects_bursts() const { return header().expects_bursts.load(std::memory_order_relaxed) != 0; }
  // Roughly, of what has been drained and not yet taken.
  size_t held_bytes() const;
  int64_t cpu_ns() const { return batch_.cpu_ns; }

  // Looks at the process from outside. False once it has ended.
  bool check_alive();
  void hold_new_files();

  // Empty if there is nothing to say.
  std::optional<format::Batch> take_batch(bool is_last);
  // Tells the runtime to stop.
  void abandon() { header().is_abandoned = 1; }

 private:
  struct Rings {
    std::unique_ptr<Segment> segment;
    std::deque<RingTranslator> translators;
  };

  ring::SegmentHeader& header() const {
    return own_header_ ? *own_header_ : rings_.front().segment->header();
  }
  void follow(const RecordedProcess* before_exec, const std::optional<ProcessStatus>& status);
  void count_mishaps();
  void observe_pauses();
  void store_pauses(bool is_last);

  uint64_t image_ = 0;
  uint64_t program_ = 0;  // see program_signature
  std::unique_ptr<ring::SegmentHeader> own_header_;
  bool is_start_time_known_ = false;
  uint64_t mapped_bytes_ = 0;
  uint64_t mapped_bytes_when_held_ = 0;
  ProcessBatch batch_;
  std::deque<Rings> rings_;
  std::unique_ptr<ProcessWatch> watch_;
  std::unique_ptr<ProcessCalls> calls_;
  EndedPauses ended_pauses_;
  uint64_t unloadable_starts_ = 0;
  std::array<uint64_t, static_cast<size_t>(ring::Mishap::kCount)> counted_mishaps_{};
};

}  // namespace wavelens::record
