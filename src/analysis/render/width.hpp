// Text measured in a terminal's columns. All text here must be printable().
#pragma once

#include <string>
#include <string_view>

namespace wavelens::analysis::render {

constexpr std::string_view kEllipsis = "…";

size_t width_of(std::string_view text);

// The text if it fits, and otherwise as much as does, with an ellipsis for the rest.
std::string cut_end(std::string_view text, size_t width);
std::string cut_start(std::string_view text, size_t width);

// Whole lines. The first begins with `lead`, and the others with as many spaces.
std::string wrapped(std::string_view lead, std::string_view text, size_t width);

}  // namespace wavelens::analysis::render
