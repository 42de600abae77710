// The recorder that an instrumented file starts. It is no parent of what it records: see
// format/instrument.hpp.
#pragma once

#include <string>

#include "base/file.hpp"
#include "record/options.hpp"

namespace wavelens::record {

// Tells the stub how to have its process recorded, and returns when that is done. The process is
// options.served_pid, and `file` names the recording if the options do not. Throws Error only before it
// answers.
void serve(RecordOptions& options, const std::string& file, Fd& answer);

// Tells it that nothing will be recorded.
void decline(Fd& answer);

}  // namespace wavelens::record
