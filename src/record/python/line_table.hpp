#pragma once

#include <cstdint>
#include <string_view>

namespace wavelens::record {

// The line of an instruction, given by its index, from a code object's co_linetable. One that the compiler
// gave no line has that of the instruction before it. 0 if the table does not reach it.
uint32_t python_line(std::string_view table, unsigned minor_version, uint32_t first_line,
                     uint32_t instruction);

}  // namespace wavelens::record
