#pragma once

#include <string>
#include <vector>

#include "model/clock_shift.hpp"
#include "model/merge/workspace.hpp"

namespace wavelens::model::merge {

// The shift of each stream, from the ends in the workspace. Every member of the crew gets the same.
// `hosts` has the name of each stream's machine.
std::vector<ClockShift> align_clocks(Workspace& workspace, size_t partitions,
                                     const std::vector<std::string>& hosts, TimeRange unix_times);

}  // namespace wavelens::model::merge
