#pragma once

#include <string>

#include "record/trace/options.hpp"

namespace wavelens::record {

struct Chosen {
  size_t all = 0;
  size_t skipped = 0;  // they cannot be traced
};

// Which of a file's functions the options choose. Throws Error if a pattern of theirs chooses none, or none
// can be traced.
Chosen check_selection(const std::string& path, const TraceOptions& options);

}  // namespace wavelens::record
