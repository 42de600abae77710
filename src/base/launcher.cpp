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

enum class Kind { kPlain, kTorch, kPmi, kSlurm };

// Each variable that is read here must be in launcher_variables.hpp too.
struct Launcher {
  Kind kind;
  const char* rank;
  const char* rank_count;
  std::array<const char*, 5> launch;
};

// The innermost comes first: torchrun and mpirun are started within a scheduler's job.
constexpr Launcher kLaunchers[] = {
    {Kind::kTorch,
     "RANK",
     "WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT", "SLURM_JOB_ID"}},
    {Kind::kPlain,
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {Kind::kPmi,
     "PMI_RANK",
     "PMI_SIZE",
     {"PMI_JOBID", "I_MPI_HYDRA_UUID", "PALS_APID", "FLUX_JOB_ID", "SLURM_JOB_ID"}},
    {Kind::kPlain, "PALS_RANKID", "PALS_NRANKS", {"PALS_APID"}},
    {Kind::kPlain, "FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    {Kind::kSlurm,
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
};

std::optional<int32_t> whole_number(const std::string& text) {
  int32_t number = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number < 0) return std::nullopt;
  return number;
}

// Only beside LOCAL_RANK is a name as plain as RANK sure to be torchrun's. A batch script and an interactive
// shell have SLURM_PROCID too, but the first has no step, and the second a terminal or a step beyond 2^31.
bool has_started_us(Kind kind, const Variables& variables) {
  if (kind == Kind::kTorch) return !variables("LOCAL_RANK").empty();
  return kind != Kind::kSlurm ||
         (whole_number(variables("SLURM_STEP_ID")) && variables("SLURM_PTY_PORT").empty());
}

// By default torchrun gives every launch the same id and port. Its directory for logs is new each time, but
// differs between machines. The file is DIRECTORY/attempt_N/LOCAL_RANK/error.json.
std::string torchrun_directory(const Variables& variables) {
  if (variables("LOCAL_WORLD_SIZE") != variables("WORLD_SIZE")) return "";
  const std::string file = variables("TORCHELASTIC_ERROR_FILE");
  const size_t end = file.rfind("/attempt_");
  return end == std::string::npos ? "" : file.substr(0, end);
}

uint32_t parent_of(uint32_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const std::vector<std::string_view> after_name =
      split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
  return after_name.size() > 2 ? whole_number(std::string(after_name[2])).value_or(0) : 0;
}

}  // namespace

std::string hydra_address_in(std::string_view command) {
  const std::vector<std::string_view> words = split(command, '\0');
  const auto option = std::find(words.begin(), words.end(), "--control-port");
  if (option == words.end() || option + 1 == words.end()) return "";
  return base_name(words[0]).starts_with("hydra_") ? std::string(option[1]) : "";
}

// Wrapper scripts may stand between the proxy and a rank.
std::string hydra_address_above(uint32_t pid) {
  constexpr int kMostGenerations = 64;
  for (int generation = 0; pid != 0 && generation < kMostGenerations; ++generation, pid = parent_of(pid)) {
    std::string address = hydra_address_in(read_file(fmt::format("/proc/{}/cmdline", pid)).value_or(""));
    if (!address.empty()) return address;
  }
  return "";
}

std::optional<JobPlace> job_place_under(const Variables& variables,
                                        const std::function<std::string()>& hydra_address) {
  for (const Launcher& launcher : kLaunchers) {
    const std::optional<int32_t> rank = whole_number(variables(launcher.rank));
    if (!rank || !has_started_us(launcher.kind, variables)) continue;
    std::optional<int32_t> count = whole_number(variables(launcher.rank_count));
    if (!count && launcher.kind == Kind::kSlurm) count = whole_number(variables("SLURM_NTASKS"));
    JobPlace place{*rank, count > rank ? static_cast<uint32_t>(count.value_or(0)) : 0};
    if (launcher.kind == Kind::kTorch) place.launch = torchrun_directory(variables);
    if (launcher.kind == Kind::kPmi) place.launch = hydra_address();
    // Hydra's proxies may each be a step of their own. Without Hydra, it may be srun that speaks PMI.
    if (launcher.kind == Kind::kPmi && place.launch.empty() && variables("I_MPI_HYDRA_UUID").empty()) {
      if (!variables("SLURM_PTY_PORT").empty()) continue;
      place.launch = variables("SLURM_STEP_ID");
    }
    for (const char* name : launcher.launch) {
      if (name != nullptr && !variables(name).empty()) place.launch += "/" + variables(name);
    }
    return place;
  }
  return std::nullopt;
}

std::optional<JobPlace> job_place(const Variables& variables, uint32_t parent_pid) {
  return job_place_under(variables, [&] { return hydra_address_above(parent_pid); });
}

std::optional<JobPlace> own_job_place() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value == nullptr ? "" : value);
  };
  return job_place(variable, getppid());
}

bool is_launcher(std::string_view command) {
  constexpr std::string_view kPrograms[] = {"mpirun", "mpiexec",         "orterun", "orted",   "prterun",
                                            "prted",  "hydra_pmi_proxy", "srun",    "torchrun"};
  const std::vector<std::string_view> words = split(command, '\0');
  const auto program = [&](size_t i) {
    const std::string_view name = i < words.size() ? base_name(words[i]) : "";
    return name.substr(0, name.find('.'));  // as in mpirun.mpich
  };
  if (std::count(std::begin(kPrograms), std::end(kPrograms), program(0)) != 0) return true;
  if (!program(0).starts_with("python")) return false;
  size_t script = 1;
  while (script < words.size() && words[script].starts_with('-')) ++script;
  return program(script) == "torchrun" ||
         (script < words.size() &&
          (words[script] == "torch.distributed.run" || words[script] == "torch.distributed.launch"));
}

}  // namespace wavelens
