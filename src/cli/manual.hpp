// Manual pages, in roff, from the definitions of the commands.
#pragma once

#include "cli/command.hpp"

namespace wavelens::cli {

std::string overview_page(const std::vector<Command>& commands);
std::string command_page(const Command& command);

}  // namespace wavelens::cli
