// Keeps the recorder's readings of a process apart from the counters that its program sets.
#pragma once

#include <optional>
#include <string_view>

#include "format/vocabulary.hpp"

namespace wavelens::record {

// The readings go on a second track of kind kProcess. Readers make one track of the two.
constexpr uint64_t kReadingsTrackKey = (uint64_t{1} << 62) - 1;

bool is_process_reading(std::string_view name);

// Where the program has used the name of a reading, a copy in which that begins with "program_".
std::optional<format::Batch> with_clashes_renamed(const format::Batch& batch);

}  // namespace wavelens::record
