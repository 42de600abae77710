#pragma once

#include <string_view>

#include "format/causal/board.hpp"

namespace wavelens::runtime::causal {

// Null unless the process runs under `wavelens causal`. A child of fork shares it.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
[[gnu::visibility("hidden")]] inline constinit ring::Board* board = nullptr;

// Call it once, while the process has one thread. False if the session has a board that is out of reach.
bool map_board();

constexpr std::string_view kNoBoardLoss[] = {
    "causal", "a process took no part in the experiments, so the predictions may be wrong",
    "Keep the command's processes under one user, and let them see the same /tmp."};

}  // namespace wavelens::runtime::causal
