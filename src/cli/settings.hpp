// Options that come from WAVELENS_* variables and a config file.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace wavelens::cli {

// Every command has it.
Option config_option();

// The name that puts an option back to its default: "no-io" for "io", and "python" for "no-python".
std::string opposite_of(const std::string& name);

// Throws UsageError unless the option has the value among its choices, or has none.
void check_choice(const Option& option, const std::string& spelling, const std::string& value);

// Adds the options that were neither typed nor `turned_off`. Throws UsageError for an unknown name or value.
void add_settings(const std::vector<Command>& commands, const Command& command,
                  std::set<std::string> turned_off, Arguments& arguments);

}  // namespace wavelens::cli
