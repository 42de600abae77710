// The subcommands. Each is defined in the file of its name.
#pragma once

#include "cli/command.hpp"

namespace wavelens::cli {

Command record_command();
Command instrument_command();
Command control_command();
Command causal_command();
Command catch_command();
Command report_command();
Command explain_command();
Command diff_command();
Command annotate_command();
Command view_command();
Command query_command();
Command export_command();
Command merge_command();
Command list_command();
Command doctor_command();

// `record`, as an instrumented file runs it. Users do not.
Command serve_command();

}  // namespace wavelens::cli
