#include "record/causal/study.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/launcher.hpp"
#include "base/log.hpp"
#include "base/program_kind.hpp"
#include "base/text.hpp"
#include "record/causal/scope.hpp"
#include "record/inheritance.hpp"
#include "record/program.hpp"
#include "record/recording.hpp"

namespace wavelens::record {
namespace {

// Each rank would make experiments of its own, and run its command again when the job is over.
void refuse_to_be_a_rank() {
  const std::optional<JobPlace> place = own_job_place();
  if (!place || (place->rank == 0 && place->rank_count <= 1)) return;
  throw Error("causal was started as one rank of several, but it has to hold all of them up together",
              "Put it before the launcher, with all ranks on one machine: wavelens causal -- mpirun ...");
}

std::string willing_program(const std::string& name) {
  refuse_to_be_a_rank();
  std::string file = find_command(name);
  if (program_kind(AT_FDCWD, file.c_str()) == ProgramKind::kLoadsRuntime) return file;
  throw Error(file + " cannot load wavelens's library, so its threads cannot be held up",
              "Link it dynamically against glibc, and do not make it setuid.");
}

bool is_input_a_pipe() {
  struct stat status {};
  return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

}  // namespace

// Whatever else the recorder could measure would only disturb the experiments.
Study::Study(RecordOptions recording, CausalOptions options)
    : recording_(std::move(recording)),
      options_(std::move(options)),
      result_(recording_, willing_program(recording_.command.at(0)), scope_text(options_.scope)),
      numbers_{result_.earlier_runs() + 1, result_.earlier_runs()} {
  recording_.has_mpi = recording_.has_openmp = recording_.has_waiting = recording_.has_counters = false;
  recording_.gpu = ring::GpuMode::kOff;
  recording_.study = this;
}

Recorded Study::conduct() {
  const Inheritance inheritance;
  const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  if (result_.earlier_runs() != 0)
    tell(fmt::format("adding to the {} in {}", counted(result_.earlier_runs(), "run"), result_.path()));
  Recorded recorded = run_once();
  const uint32_t runs = may_go_on_ ? plan_runs() : options_.runs.value_or(1);
  uint32_t done = 1;
  for (; done < runs && may_go_on_ && are_files_unchanged(); ++done) {
    inheritance.restore();
    if (input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);
    recorded = run_once();
  }
  if (done < runs) tell(fmt::format("stopped after {} of {} runs", done, runs));
  return recorded;
}

// The runs so far are good, whatever has happened since.
bool Study::are_files_unchanged() const {
  const std::optional<std::string> changed = result_.changed_file();
  if (changed) {
    tell(*changed + " has changed, so the result is of the runs before that",
         "To measure the new one, choose another name with -o, or add --force.");
  }
  return !changed;
}

Recorded Study::run_once() {
  ++numbers_.run;
  try {
    Recorded recorded = record(recording_);
    if (findings_.refusal) throw Error(*findings_.refusal);
    return recorded;
  } catch (const Error&) {
    result_.remove_run(numbers_.run);
    throw;
  }
}

// The first run has shown whether there are progress points, and how many places.
uint32_t Study::plan_runs() {
  constexpr size_t kRounds = 2;
  findings_.is_end_to_end = !findings_.has_points;
  const uint32_t runs = options_.runs.value_or(
      findings_.has_points ? 1 : static_cast<uint32_t>(1 + findings_.schedule.experiments_for(kRounds)));
  if (findings_.is_end_to_end && runs > 1) {
    tell(fmt::format("{}so each experiment is a whole run: {} will take {} or longer",
                     options_.is_end_to_end ? "measuring end to end, " : "there is no progress point, ",
                     counted(runs - 1, "more run"), human_duration(findings_.first_run_ns * (runs - 1))),
         "--runs sets their number. Ctrl-C stops early, and keeps what has been measured.");
  }
  if (runs > 1 && is_input_a_pipe())
    tell("the input is a pipe, so later runs get only what is left in it", "If it is read, use < FILE.");
  return runs;
}

void Study::prepare_run(Recording& recording, const std::string& socket_path) {
  auto experimenter = std::make_unique<Experimenter>(findings_, recording, socket_path, numbers_);
  experimenter_ = experimenter.get();
  recording.add_chore(std::move(experimenter));
}

void Study::end_run(const ProgramEnd& end) {
  const bool is_in_vain = experimenter_->finish(end).has_value();
  may_go_on_ = !is_in_vain && end.wait_status == 0 && !end.was_told_to_stop;
}

}  // namespace wavelens::record
