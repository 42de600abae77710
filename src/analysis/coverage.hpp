// Which part of a run was recorded.
#pragma once

#include <optional>
#include <string>

#include "model/run.hpp"

namespace wavelens::analysis {

struct Coverage {
  explicit Coverage(const model::Run& run);

  // "10.0 s of 60.0 s" or "only inside the region 'step'"; empty if all was recorded.
  std::string extent() const;
  // The same as whole sentences.
  std::string explanation() const;

  std::string region;
  std::optional<int64_t> window_ns;  // only if it is less than the run
  int64_t wall_ns = 0;
  // Its region, pauses or resumes chose what to record. What is counted from outside cannot follow those.
  bool is_chosen_by_program = false;
  bool is_nothing = false;
};

}  // namespace wavelens::analysis
