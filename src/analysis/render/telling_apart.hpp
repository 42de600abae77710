// What to show of texts that differ, but read alike once they are shortened.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavelens::analysis::render {

// Each function's bare name with the words that set it apart, within `width` columns, as in
// "elementwise_kernel<…MulFunctor…>". The names must differ.
std::vector<std::string> names_told_apart(const std::vector<std::string_view>& names, size_t width);

// For each call path, the index of the innermost name that not all the others have, or else of its last.
std::vector<size_t> telling_steps(const std::vector<std::string_view>& paths);

}  // namespace wavelens::analysis::render
