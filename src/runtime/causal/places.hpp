#pragma once

#include "format/causal/board.hpp"
#include "runtime/stream.hpp"

namespace wavelens::runtime::causal {

// The place of the sample that was just written: that of its innermost frame in scope. Where the board does
// not tell, it asks the recorder, and gives kUnknownPlace or the likely one.
ring::PlaceId place_of_sample(Stream& stream, int64_t cpu_ns);

}  // namespace wavelens::runtime::causal
