// What the launcher of a parallel job tells each of its processes, through their environment.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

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

}  // namespace wavelens
