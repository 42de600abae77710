#pragma once

#include "record/diagnosis.hpp"

namespace wavelens::record {

// One check for each GPU runtime, and one for the devices' counters.
std::vector<Check> diagnose_gpus();

}  // namespace wavelens::record
