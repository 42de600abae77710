#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace wavelens {

// Insertions, deletions, changes and swaps of neighbours each count one. Case counts nothing.
size_t edit_distance(std::string_view a, std::string_view b);

// If what was typed may be a slip for a function's name, with or without its scopes.
std::optional<size_t> distance_if_near(std::string_view typed, std::string_view name);

}  // namespace wavelens
