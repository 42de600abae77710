// What the launcher of a parallel job tells each of its processes, through their environment.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace wavelens {

struct JobPlace {
  int32_t rank = 0;
  uint32_t rank_count = 0;  // 0 if the launcher does not say
  // The same in all ranks of one launch, on every machine, and another in the next launch. Empty if the
  // launcher gives nothing to tell launches apart by.
  std::string launch;
};

// Gives the value of a variable, which is empty if it is not set.
using Variables = std::function<std::string(const char* name)>;

// Of the process that has these variables and this parent. Empty if no launcher started it.
std::optional<JobPlace> job_place(const Variables& variables, uint32_t parent_pid);
std::optional<JobPlace> own_job_place();

// MPICH's launcher sets no variable that tells launches apart, but each machine's proxy is told where to
// reach it. These give that address, or nothing: from one command, and from a process or the nearest above
// it. Here and below, each of a command's words ends in a zero byte.
std::string hydra_address_in(std::string_view command);
std::string hydra_address_above(uint32_t pid);
// For a caller that may know the address of a proxy that has ended.
std::optional<JobPlace> job_place_under(const Variables& variables,
                                        const std::function<std::string()>& hydra_address);

// Whether the command starts ranks. It is then none itself, even if another launcher started it.
bool is_launcher(std::string_view command);

}  // namespace wavelens
