#pragma once

namespace wavelens::rocm {

// ROCTx, as far as it comes through the SDK's own library.
bool trace_markers();

}  // namespace wavelens::rocm
