#pragma once

#include <vector>

#include "analysis/parallel/ranks.hpp"
#include "analysis/selection.hpp"

namespace wavelens::analysis {

// A rank that never entered a collective which others of its communicator did. Only the first such is given.
struct Absence {
  uint32_t rank = 0;  // an index into Ranks
  int64_t communicator = 0;
  int64_t number = 0;
  model::StringId call = 0;
  model::StackId stack = 0;  // from which one of the others called it
  int64_t entered = 0;       // how many did
  int64_t members = 0;
  int64_t entered_at = INT64_MAX;  // by the first of them
  int64_t last_seen = INT64_MIN;
  model::StackId last_stack = 0;  // where the absent rank mostly was since, or else was last seen
};

// Empty unless the whole run was recorded and is selected: a part may end between two ranks' calls.
std::vector<Absence> find_absences(const Selection& selection, const Ranks& ranks);

}  // namespace wavelens::analysis
