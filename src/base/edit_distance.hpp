#pragma once

#include <cstddef>
#include <string_view>

namespace wavelens {

// Insertions, deletions, changes and swaps of neighbours each count one. Case counts nothing.
size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace wavelens
