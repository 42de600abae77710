// The options that measure inside a GPU's kernels.
#pragma once

#include "cli/command.hpp"
#include "record/gpu/detail_options.hpp"

namespace wavelens::cli {

std::vector<Option> gpu_detail_options();
// Throws UsageError.
record::GpuDetailOptions gpu_detail_from(const Arguments& arguments);

}  // namespace wavelens::cli
