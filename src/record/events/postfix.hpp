#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace wavelens::record {

// The factor of each of the events N0, N1... in one of PAPI's formulas, such as "N0|N1|4|*|+|". Empty unless
// the formula is a sum of whole multiples of them.
std::vector<int64_t> factors_of_postfix(std::string_view formula, size_t event_count);

}  // namespace wavelens::record
