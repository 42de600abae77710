// What a recorder that a launcher started has to do, before it has a directory.
#pragma once

#include <vector>

#include "format/vocabulary.hpp"
#include "record/options.hpp"

namespace wavelens::record {

// The process that %p stands for, and whose descendants are recorded.
uint32_t leading_pid(const RecordOptions& options);

// Whether the recorder's command is one rank. It is not if it is a launcher in turn, as in
// `srun wavelens record -- torchrun ...`, though such recorders still share a recording.
bool records_one_rank(const RecordOptions& options);
// Whether --ranks leaves that rank out.
bool is_left_out(const RecordOptions& options);
// Whether another rank's recorder says what all of them would.
bool leaves_notices_to_another(const RecordOptions& options);

// How many recorders will write to this one's recording. 0 if that is not known.
uint32_t expected_recorders(const RecordOptions& options);
std::vector<format::Fact> rank_facts(const RecordOptions& options);

// Each word ends in a zero byte, as in /proc.
std::string command_bytes(const std::vector<std::string>& words);

}  // namespace wavelens::record
