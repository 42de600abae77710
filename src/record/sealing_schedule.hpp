#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "record/module_files.hpp"
#include "record/seal/hits.hpp"

namespace wavelens::record {

class JobMember;

// Seals now and then during a run, so that a recorder that is killed leaves names behind, and once at the
// end. During the run a child does it: the rings must go on being drained, and its memory goes with it.
// In a job, only the steward seals during the run, and the last rank at the end.
class SealingSchedule {
 public:
  SealingSchedule(std::string recording, bool keep_source, const ModuleFiles& files, JobMember* member);

  void add(const format::Batch& batch) { add_hits(unsealed_, batch); }
  void start_if_due();
  // Says whether the child that ended was ours.
  bool on_child_end(pid_t pid, int wait_status);
  // `is_watched` is false where there is nobody to see progress or to wait for a download.
  // Returns whether it is for this recorder to sum the recording up.
  bool finish(bool is_watched);

 private:
  void seal(Hits& hits, bool in_background) const;

  std::string recording_;
  bool keep_source_;
  const ModuleFiles& files_;
  JobMember* member_;  // null outside a job
  Hits unsealed_;
  Hits being_sealed_;
  pid_t child_ = 0;
  int64_t interval_ns_;
  int64_t next_ns_;
};

}  // namespace wavelens::record
