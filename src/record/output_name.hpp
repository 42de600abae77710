#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavelens::record {

// As in 20261225-143005, in the local time zone.
std::string time_stamp();

// Replaces %p by the pid, %r the rank, %h the host, %j the job, %t the time and %% by one %. Any other %
// stays.
std::string expand_output_name(std::string_view pattern, uint32_t pid, const std::string& time);
bool has_field(std::string_view pattern, char letter);

// Of a recording that was given no name: as in wavelens-app-20261225-143005.
std::string default_stem(const std::string& program);

}  // namespace wavelens::record
