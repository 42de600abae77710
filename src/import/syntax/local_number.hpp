// Numbers as spreadsheets write them in the user's locale: 1.234,5 or 1,234.5 or 1 234,5.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wavelens::importers {

// As syntax/decimal.hpp takes it. Empty unless it is a number with that decimal mark, a point or a comma.
std::optional<std::string> plain_number(std::string_view text, char decimal_mark);

}  // namespace wavelens::importers
