#pragma once

#include <string>
#include <string_view>

namespace wavelens::analysis::render {

// A function's printable name within `width` columns. What says least goes first: parameters, nested template
// arguments, all template arguments, the return type, outer scopes, and only then the end of the name itself.
std::string short_name(std::string_view name, size_t width);

constexpr std::string_view kArrow = " → ";

// Names with kArrow between them, within `width` columns. The outermost go first.
std::string short_call_path(std::string_view path, size_t width);

}  // namespace wavelens::analysis::render
