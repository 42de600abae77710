#pragma once

namespace wavelens::rocm {

// Kernels, copies and memsets, and the code objects that name the kernels.
bool trace_work();

}  // namespace wavelens::rocm
