#pragma once

#include "cli/command.hpp"

namespace wavelens::cli {

// A script for bash, zsh or fish, from the definitions of the commands. Throws UsageError for another shell.
std::string completion_script(const std::vector<Command>& commands, const std::string& shell);

}  // namespace wavelens::cli
