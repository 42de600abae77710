#pragma once

#include "cli/command.hpp"
#include "record/options.hpp"

namespace wavelens::cli {

Option dry_run_option();
// Lists the chosen functions as traced or skipped. Returns the exit status.
int print_dry_run(const Arguments& arguments, const record::RecordOptions& options);

}  // namespace wavelens::cli
