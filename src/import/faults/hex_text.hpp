#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavelens::importers {

// Little-endian words in hex, eight to a line after their address. Lines that repeat become one star.
std::string memory_text(std::string_view bytes, uint64_t address);
// "R0: 0000002a  R1: …", six to a line.
std::string registers_text(std::string_view bytes, std::string_view prefix);

uint32_t word_at(std::string_view bytes, size_t index);

}  // namespace wavelens::importers
