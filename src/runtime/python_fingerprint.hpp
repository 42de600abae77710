#pragma once

#include <cstdint>

#include "python/interpreter.hpp"

namespace wavelens::runtime {

// A hash of this thread's Python frames and of the instruction that each is at, or 0 if there can be none.
//
// It checks no address, which makes it many times cheaper than reading the frames. So it is only for a thread
// that is inside a call which the program made, when its frames are complete and stay as they are.
uint64_t fingerprint_python_frames(const python::Interpreter& interpreter);

}  // namespace wavelens::runtime
