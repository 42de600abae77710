#pragma once

#include <map>
#include <memory>

#include "record/listener.hpp"
#include "record/module_files.hpp"
#include "record/recorded_process.hpp"
#include "record/run_clock.hpp"
#include "record/sealing_schedule.hpp"
#include "record/store.hpp"

namespace wavelens::record {

// Moves events from the rings of all processes to the disk.
class Collector {
 public:
  Collector(const RecordOptions& options, Listener& listener, RunClock& clock, Store& store);

  // Does all that is due, and returns the monotonic time by which it must be called again.
  int64_t collect();
  // Writes all that has reached a ring. Processes that still run stay known.
  void flush();
  // The same, and then ends every stream and tells those processes to stop.
  void abandon_all();

  // By pid. One may have ended a moment ago.
  const std::map<uint32_t, std::unique_ptr<RecordedProcess>>& processes() const { return processes_; }
  TopicFactories& topics() { return run_.topics; }
  size_t live_processes() const { return processes_.size(); }
  int64_t sampled_cpu_ns() const { return sampled_cpu_ns_; }
  SealingSchedule& sealing() { return sealing_; }

 private:
  void admit_arrivals();
  void admit(const Arrival& arrival);
  void retire_ended();
  void drain_all();
  void write_all();
  void write_batches();
  void write(RecordedProcess& process, bool is_last);

  Listener& listener_;
  RunClock& clock_;
  Store& store_;
  RunContext run_;
  SealingSchedule sealing_;
  std::map<uint32_t, std::unique_ptr<RecordedProcess>> processes_;  // by pid
  int64_t sampled_cpu_ns_ = 0;
  int64_t drain_interval_ns_;
  int64_t next_check_ns_ = 0;
  int64_t next_write_ns_;
};

}  // namespace wavelens::record
