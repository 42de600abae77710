#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavelens::record {

// As in 20261225-143005, in the local time zone.
std::string time_stamp();

// Replaces %p by the pid, %r the rank, %h the host, %j the job, %t the time and %% by one %. Any other %
// stays.
std::string expand_output_name(std::string_view pattern, uint32_t pid);

}  // namespace wavelens::record
