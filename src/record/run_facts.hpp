#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "format/vocabulary.hpp"
#include "record/options.hpp"

namespace wavelens::record {

struct ProgramEnd {
  int wait_status = 0;
  int64_t monotonic_ns = 0;  // when the last of its processes ended
  int64_t user_ns = 0;       // of the program and all that it started
  int64_t system_ns = 0;
  bool was_told_to_stop = false;  // by a signal to the recorder, whatever the program then did
};

// As it is stored: quoted for a shell, and without the values that it gives to variables by way of `env`.
std::string shell_command(const std::vector<std::string>& words);

// The command, the machine, the allowed part of the environment, and how it is all measured.
std::vector<format::Fact> starting_facts(const std::vector<std::string>& command,
                                         const RecordOptions& options, int64_t start_unix_ns,
                                         std::string_view sampler);
std::vector<format::Fact> ending_facts(const ProgramEnd& end);
format::Fact wall_time_fact(int64_t wall_ns);

}  // namespace wavelens::record
