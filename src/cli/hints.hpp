#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/nearest.hpp"

namespace wavelens::cli {

// In lower case, and with "-" for "_".
std::string plain_name(std::string_view text);

using analysis::did_you_mean;
using analysis::nearest;

// What did_you_mean gives, followed by "Choose from: a, b, c."
std::string choose_from(std::string_view typed, const std::vector<std::string>& names);

}  // namespace wavelens::cli
