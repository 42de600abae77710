#pragma once

#include <optional>

#include "record/causal/board_file.hpp"
#include "record/causal/cautions.hpp"
#include "record/causal/result_directory.hpp"
#include "record/causal/rhythm.hpp"
#include "record/causal/trial.hpp"
#include "record/chore.hpp"
#include "record/run_facts.hpp"

namespace wavelens::record {

class Recording;

// What lasts from one run to the next.
struct Findings {
  Findings(const CausalOptions& asked, ResultDirectory& directory)
      : options(asked), result(directory), schedule(asked, places, directory.earlier_tries()) {}

  const CausalOptions& options;
  ResultDirectory& result;
  PlaceBook places{options.scope};
  ExperimentSchedule schedule;
  bool has_points = false;  // any that the options choose
  bool is_end_to_end = false;
  int64_t first_run_ns = 0;
  std::optional<Error> refusal;  // the run turned out to be of other binaries
};

// Conducts the experiments of one run: many short ones between progress points, or one from end to end. In
// the first run of a program that has no points, it only learns the places.
class Experimenter : public Chore {
 public:
  // Just before the command starts. Throws Error.
  Experimenter(Findings& findings, Recording& recording, const std::string& socket_path,
               const Trial::Numbers& numbers);

  int64_t attend(int64_t now_ns) override;
  // When the rings have been drained. Gives the reason if there is no use in running the command again.
  std::optional<Error> finish(const ProgramEnd& end);

 private:
  int64_t attend_to_points(int64_t now_ns);
  void observe_rhythms(int64_t now_ns);
  std::optional<size_t> halting_point() const;
  void begin_trial();
  uint64_t whole_cycles() const;
  bool is_trial_over(int64_t now_ns) const;
  bool is_trial_stuck() const;
  void end_trial();
  bool has_chosen_points() const;
  void learn_places(bool is_last);
  void finish_whole_run(const ProgramEnd& end);
  std::optional<Error> obstacle(const ProgramEnd& end) const;
  Error lack_of_places() const;
  std::string cautions(const ProgramEnd& end) const;

  Findings& findings_;
  Recording& recording_;
  Trial::Numbers numbers_;
  BoardFile file_;
  ring::Board& board_ = file_.board();
  const ModuleFiles* files_ = nullptr;
  size_t published_ = 0;
  std::vector<uint64_t> counted_ns_;  // by place
  int64_t next_naming_ns_ = 0;
  std::optional<Trial> trial_;
  std::array<Rhythm, ring::Board::kMostPoints> rhythms_;
  std::optional<size_t> cycling_point_;  // the trial began at the end of one of its pauses
  uint64_t pauses_before_ = 0;
  Coverage coverage_{};
  int64_t baseline_ns_ = 0;  // how long the last one lasted
  size_t trial_count_ = 0;
  uint64_t given_up_count_ = 0;
  bool is_finished_ = false;
};

}  // namespace wavelens::record
