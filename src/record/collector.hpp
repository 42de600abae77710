#pragma once

#include <map>
#include <memory>

#include "record/job/process_places.hpp"
#include "record/listener.hpp"
#include "record/module_files.hpp"
#include "record/recorded_process.hpp"
#include "record/run_clock.hpp"
#include "record/sealing_schedule.hpp"
#include "record/store.hpp"

namespace wavelens::record {

class Planner;

// Moves events from the rings of all processes to the disk.
class Collector {
 public:
  // `member` is null outside a job.
  Collector(const RecordOptions& options, Listener& listener, RunClock& clock, Store& store,
            JobMember* member);

  // It must outlive the collecting.
  void trace_with(Planner& planner) { planner_ = &planner; }

  // Does all that is due, and returns the monotonic time by which it must be called again.
  // A failing accept is dear, so the listener is asked only if it `may_have_arrivals`.
  int64_t collect(bool may_have_arrivals);
  // Writes all that has reached a ring. Processes that still run stay known.
  void flush();
  // The same, and then ends every stream and tells those processes, and any that start later, to stop.
  void abandon_all();

  // Has a process sampled from outside: see RecordedProcess. False if it has ended, or is of a rank that was
  // not chosen.
  bool adopt(uint32_t pid, bool is_new);
  // How many programs that cannot load the runtime have been started by those that did.
  uint64_t unloadable_starts() const { return unloadable_starts_; }

  // In every process, and in each program that starts from now on.
  // Both are ring::Pause bits.
  void change_pauses(uint32_t begun, uint32_t ended);
  bool is_any_started() const;
  // Whether there was a time at which some process was not being measured.
  bool has_gaps() const { return has_gaps_; }

  // Whether ranks have all the cores. The recorder's time is then taken from one, for which the others wait.
  bool is_crowded() const { return is_crowded_; }

  // By pid. One may have ended a moment ago.
  const std::map<uint32_t, std::unique_ptr<RecordedProcess>>& processes() const { return processes_; }
  const ModuleFiles& files() const { return run_.files; }
  TopicFactories& topics() { return run_.topics; }
  GpuDevices& gpu_devices() { return run_.gpu_devices; }
  size_t live_processes() const { return processes_.size(); }
  int64_t sampled_cpu_ns() const { return sampled_cpu_ns_; }
  SealingSchedule& sealing() { return sealing_; }

 private:
  void admit_arrivals();
  void admit(const Arrival& arrival, bool is_fork);
  void admit_for_tracer(Arrival arrival);
  void replace(uint32_t pid,
               const std::function<std::unique_ptr<RecordedProcess>(const RecordedProcess*)>& make);
  void leave_out(uint32_t pid);
  void end_image(RecordedProcess& process);
  void retire_ended();
  bool drain_all();
  void write_all();
  void write_batches();
  void write(RecordedProcess& process, bool is_last);

  Listener& listener_;
  RunClock& clock_;
  Store& store_;
  Planner* planner_ = nullptr;
  RunContext run_;
  SealingSchedule sealing_;
  ProcessPlaces places_;
  std::map<uint32_t, std::unique_ptr<RecordedProcess>> processes_;  // by pid
  int64_t sampled_cpu_ns_ = 0;
  uint64_t unloadable_starts_ = 0;
  int64_t last_change_ns_ = 0;
  uint32_t pauses_;  // of a process that does nothing about them itself
  bool has_gaps_;
  bool has_abandoned_all_ = false;
  bool is_crowded_ = false;
  int64_t drain_interval_ns_;
  int64_t next_check_ns_ = 0;
  int64_t next_write_ns_;
};

}  // namespace wavelens::record
