#pragma once

#include "cli/command.hpp"

namespace wavelens::cli {

// `wavelens list --gpu`. Returns the exit status.
int list_gpu_counters(const Arguments& arguments);

}  // namespace wavelens::cli
