// The runs that a comparison's operands stand for.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "server/baselines.hpp"

namespace wavelens::cli {

// Each operand is one run, or a folder of recordings.
std::vector<std::string> runs_in(const std::vector<std::string>& operands);

Option baseline_option();
// Throws Error unless they can be read.
server::Baselines baselines_from(const Arguments& arguments);

}  // namespace wavelens::cli
