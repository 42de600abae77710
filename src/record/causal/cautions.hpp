// What one run shows that makes its predictions doubtful.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/pattern.hpp"
#include "format/causal/board.hpp"

namespace wavelens::record {

// For each of the board's points, the part of the run's real time over which experiments measured it.
using Coverage = std::array<int64_t, ring::Board::kMostPoints>;

// If no chosen point can be measured, because the beginnings and ends of its requests do not pair up.
std::optional<Error> lack_of_pairs(const ring::Board& board, const NameFilter& choice);

// Each gives sentences that start with a space, or nothing.
std::string point_cautions(const ring::Board& board, const NameFilter& choice, const Coverage& coverage,
                           int64_t run_ns);
std::string thread_cautions(const ring::Board& board);

}  // namespace wavelens::record
