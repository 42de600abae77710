// The names that AMD's profilers give to things and to their files.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace wavelens::importers::amd {

std::string lower_case(std::string_view text);
bool has_any(std::string_view text, std::initializer_list<std::string_view> parts);

// The category of a span from that domain, such as "HIP_RUNTIME_API_EXT" or "rocm_marker_api".
std::string_view category_of_domain(std::string_view domain);

bool is_collective_call(std::string_view function);

// "0x7f00" or a decimal number. 0 if it is neither.
uint64_t address_in(std::string_view text);

// An id of a process or thread, or 0 if it cannot be one.
uint32_t task_id(int64_t number);

// The same however the file's folder was spelled: absolute, and with no ".", ".." or link in it.
std::string full_path(const std::string& path);

// From such as "rank3" or "rank_3" in the name of the file or of the two folders above it. -1 without.
int32_t rank_in_path(std::string_view path);

}  // namespace wavelens::importers::amd
