#pragma once

#include "model/merge/clock_bounds.hpp"

namespace wavelens::model::merge {

struct FittedClocks {
  std::vector<ClockShift> shifts;  // by clock
  bool keeps_all_bounds = true;
};

// Moves clocks until no effect comes before its cause, if that can be done. One that breaks no bound stays as
// it is.
FittedClocks fit_clocks(ClockBounds& bounds, size_t clock_count, const ClockShift& grid);

}  // namespace wavelens::model::merge
