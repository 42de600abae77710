// The runtime's side of the progress points in include/wavelens/wavelens.h.
#pragma once

struct wavelens_api_2;

namespace wavelens::runtime::causal {

// Only for a process that has a board.
const wavelens_api_2& progress_api();

}  // namespace wavelens::runtime::causal
