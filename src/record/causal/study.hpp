#pragma once

#include "record/causal/experimenter.hpp"
#include "record/recorder.hpp"

namespace wavelens::record {

// All the runs of one `wavelens causal`.
class Study {
 public:
  // Throws Error, or CommandError (program.hpp).
  Study(RecordOptions recording, CausalOptions options);

  // Runs the command as often as it takes. Throws as record() does, and if the binaries are not
  // those of the result that it adds to.
  Recorded conduct();

  // The rest is for the recorder of the present run.
  const std::string& directory() const { return result_.path(); }
  std::string stream_tag() const { return ResultDirectory::stream_tag(numbers_.run); }
  void prepare_run(Recording& recording, const std::string& socket_path);
  void note_start() { result_.keep(); }
  void end_run(const ProgramEnd& end);

 private:
  bool are_files_unchanged() const;
  Recorded run_once();
  uint32_t plan_runs();

  RecordOptions recording_;
  const CausalOptions options_;
  ResultDirectory result_;
  Findings findings_{options_, result_};
  Trial::Numbers numbers_;
  Experimenter* experimenter_ = nullptr;  // the recording's
  bool may_go_on_ = true;
};

}  // namespace wavelens::record
