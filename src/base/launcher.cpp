#include "base/launcher.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "base/file.hpp"
#include "base/text.hpp"

namespace wavelens {
namespace {

struct Launcher {
  const char* rank;
  const char* rank_count;
  std::array<const char*, 3> launch;
  const char* proof = rank;  // a variable that must be set too
};

// The innermost comes first: torchrun and mpirun are started within a scheduler's job. Only beside LOCAL_RANK
// is a name as plain as RANK sure to be torchrun's, and a batch script has SLURM_PROCID but is no step.
constexpr Launcher kLaunchers[] = {
    {"RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}, "LOCAL_RANK"},
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"PMI_RANK", "PMI_SIZE", {"PMI_JOBID", "SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"PALS_RANKID", "PALS_NRANKS", {"PALS_APID"}},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}, "SLURM_STEP_ID"},
};

std::optional<int32_t> whole_number(const std::string& text) {
  int32_t number = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number < 0) return std::nullopt;
  return number;
}

// MPICH's launcher sets no variable for it, but each machine's proxy is told where to reach the launcher.
std::string hydra_port(uint32_t parent_pid) {
  const std::string words = read_file(fmt::format("/proc/{}/cmdline", parent_pid)).value_or("");
  const std::vector<std::string_view> arguments = split(words, '\0');
  const auto option = std::find(arguments.begin(), arguments.end(), "--control-port");
  return option == arguments.end() || option + 1 == arguments.end() ? "" : std::string(option[1]);
}

}  // namespace

std::optional<JobPlace> job_place(const Variables& variables, uint32_t parent_pid) {
  for (const Launcher& launcher : kLaunchers) {
    const std::optional<int32_t> rank = whole_number(variables(launcher.rank));
    if (!rank || variables(launcher.proof).empty()) continue;
    JobPlace place{*rank, static_cast<uint32_t>(whole_number(variables(launcher.rank_count)).value_or(0))};
    if (launcher.rank == std::string_view("PMI_RANK")) place.launch = hydra_port(parent_pid);
    if (!place.launch.empty()) return place;
    for (const char* name : launcher.launch) {
      if (name != nullptr && !variables(name).empty()) place.launch += variables(name) + "/";
    }
    return place;
  }
  return std::nullopt;
}

std::optional<JobPlace> own_job_place() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value == nullptr ? "" : value);
  };
  return job_place(variable, getppid());
}

}  // namespace wavelens
