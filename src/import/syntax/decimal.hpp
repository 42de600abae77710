// Numbers as text files write them. Each takes the whole text, and is empty if that is no number.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wavelens::importers {

// Only digits, perhaps after a minus.
std::optional<int64_t> whole_number(std::string_view text);

// The number times ten to the `power`, rounded, and with no loss of digits on the way: a time in microseconds
// since 1970 has more than a double. It may have a fraction and an exponent. Empty beyond 64 bits too.
std::optional<int64_t> scaled_integer(std::string_view text, int power = 0);

// Only a finite one.
std::optional<double> real_number(std::string_view text);

// Empty unless it is finite and fits.
std::optional<int64_t> rounded(double number);

}  // namespace wavelens::importers
