#pragma once

#include <memory>
#include <string>
#include <vector>

#include "record/chore.hpp"
#include "record/collector.hpp"
#include "record/job/member.hpp"
#include "record/options.hpp"
#include "record/output_directory.hpp"

namespace wavelens::record {

class NodeDuty;

// A recording while it is being made, of a command or of a process that was already running.
class Recording {
 public:
  // `program` names the directory, if the options do not. Throws Error.
  Recording(const RecordOptions& options, const std::string& program, Listener& listener, RunClock& clock,
            std::vector<format::Fact> facts);

  // The process is running, and the directory is there to stay.
  void begin(uint32_t root_pid);
  void add_chore(std::unique_ptr<Chore> chore) { chores_.push_back(std::move(chore)); }

  // One that concerns no one process.
  void add_loss(const format::Loss& loss);

  // Does all that is due, and sleeps until more is or the descriptor is readable.
  void work_and_wait(int wake_fd);
  // Writes all that is known so far.
  void flush();

  // Ends the measuring and closes the streams, while the processes go on.
  void end_early();
  bool has_ended() const { return has_ended_; }

  // From the same origin as the times of events.
  format::Fact wall_time_until(int64_t monotonic_ns) const;

  // Whether this recorder is, for now, the one to read the counters of the machine and its devices.
  bool reads_machine() const;
  // Null unless a launcher started this recorder.
  const JobMember* member() const { return member_.get(); }

  const RecordOptions& options() const { return options_; }
  const RunClock& clock() const { return clock_; }
  uint32_t root_pid() const { return root_pid_; }
  Collector& collector() { return collector_; }
  Store& store() { return store_; }

 private:
  const RecordOptions& options_;
  Listener& listener_;
  RunClock& clock_;
  uint32_t root_pid_ = 0;
  bool has_ended_ = false;
  bool has_listener_woken_ = true;
  Chore* windows_ = nullptr;
  const NodeDuty* duty_ = nullptr;
  std::unique_ptr<JobMember> member_;
  std::unique_ptr<OutputDirectory> directory_;  // if it is no member
  Store store_;
  Collector collector_;
  std::vector<std::unique_ptr<Chore>> chores_;
  std::vector<pollfd> waits_;
};

}  // namespace wavelens::record
