#include "record/output_name.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <span>

#include "base/file.hpp"
#include "record/machine.hpp"

namespace wavelens::record {
namespace {

// The innermost launcher comes first: torchrun and mpirun are started within a scheduler's job.
constexpr const char* kRankVariables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",    "PMI_RANK",
                                          "MV2_COMM_WORLD_RANK",  "PALS_RANKID",  "JSM_NAMESPACE_RANK",
                                          "FLUX_TASK_RANK",       "SLURM_PROCID", "RANK"};
constexpr const char* kJobVariables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
                                         "TORCHELASTIC_RUN_ID"};

std::string first_set(std::span<const char* const> variables, const char* fallback) {
  for (const char* name : variables) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != 0) return value;
  }
  return fallback;
}

// Only beside LOCAL_RANK is a name as plain as RANK sure to be torchrun's, and then it outranks the others.
std::string rank() {
  const char* torch_rank = std::getenv("LOCAL_RANK") != nullptr ? std::getenv("RANK") : nullptr;
  return torch_rank != nullptr ? torch_rank : first_set(kRankVariables, "0");
}

std::optional<std::string> field(char letter, uint32_t pid, const std::string& time) {
  switch (letter) {
    case 'p':
      return std::to_string(pid);
    case 'r':
      return rank();
    case 'h':
      return host_name();
    case 'j':
      return first_set(kJobVariables, "0");
    case 't':
      return time;
    case '%':
      return "%";
    default:
      return std::nullopt;
  }
}

}  // namespace

std::string time_stamp() {
  const time_t now = time(nullptr);
  tm local{};
  char stamp[32] = {};
  strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  return stamp;
}

std::string default_stem(const std::string& program) {
  std::string name(base_name(program).substr(0, 40));
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '.' && c != '-') c = '_';
  }
  return fmt::format("wavelens-{}-{}", name, time_stamp());
}

bool has_field(std::string_view pattern, char letter) {
  for (size_t at = pattern.find('%'); at != std::string_view::npos && at + 1 < pattern.size();
       at = pattern.find('%', at + 2)) {
    if (pattern[at + 1] == letter) return true;
  }
  return false;
}

std::string expand_output_name(std::string_view pattern, uint32_t pid, const std::string& time) {
  std::string name;
  for (size_t i = 0; i < pattern.size(); ++i) {
    std::optional<std::string> value;
    if (pattern[i] == '%' && i + 1 < pattern.size()) value = field(pattern[i + 1], pid, time);
    if (!value) {
      name += pattern[i];
      continue;
    }
    std::replace(value->begin(), value->end(), '/', '_');
    name += *value;
    ++i;
  }
  return name;
}

}  // namespace wavelens::record
