// The code objects that samples and thread traces refer to, by the SDK's numbers.
#pragma once

#include "probes/rocm/detail/kinds.hpp"

namespace wavelens::rocm {

void follow_code_object(const CodeObject& object, bool is_loaded);
void send_code_once(uint64_t code);
// Null if it was not seen being loaded.
const Gpu* gpu_with_code(uint64_t code);

}  // namespace wavelens::rocm
