#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavelens::analysis::render {

// A function's printable name within `width` columns. What says least goes first: parameters, nested template
// arguments, all template arguments, the return type, outer scopes, and only then the end of the name itself.
std::string short_name(std::string_view name, size_t width);

constexpr std::string_view kArrow = " → ";

// Never empty.
std::vector<std::string_view> names_on_path(std::string_view path);

// Names with kArrow between them, within `width` columns. The outermost go first. But those at the indexes
// in `kept` stay as long as they can, and the first of them always.
std::string short_call_path(std::string_view path, size_t width, const std::vector<size_t>& kept = {});

}  // namespace wavelens::analysis::render
