#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavelens::analysis {

// Empty unless one of the names is close to what was typed.
std::string nearest(std::string_view typed, const std::vector<std::string>& names);

// "Did you mean 'report'? " if one of the names is close to what was typed, and otherwise nothing.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names);

}  // namespace wavelens::analysis
