#include "record/python/line_table.hpp"

#include <algorithm>

namespace wavelens::record {
namespace {

// Pairs of bytes: the length of a run of code, and the change of line at its start.
int64_t line_in_pairs(std::string_view table, int64_t line, uint32_t instruction) {
  constexpr int8_t kNoLine = -128;
  uint64_t end = 0;
  for (size_t at = 0; at + 1 < table.size(); at += 2) {
    const auto change = static_cast<int8_t>(table[at + 1]);
    if (change != kNoLine) line += change;
    end += static_cast<uint8_t>(table[at]);
    if (end > uint64_t{2} * instruction) return line;
  }
  return 0;
}

// Six bits in each byte, lowest first, and the sign in the lowest bit of all.
int64_t signed_number(std::string_view bytes) {
  constexpr size_t kLongest = 6;
  uint64_t number = 0;
  for (size_t i = 0; i < std::min(bytes.size(), kLongest); ++i) {
    number |= static_cast<uint64_t>(bytes[i] & 0x3F) << 6 * i;
    if ((bytes[i] & 0x40) == 0) break;
  }
  const auto size = static_cast<int64_t>(number >> 1);
  return number % 2 == 0 ? size : -size;
}

// Only the first byte of an entry has its top bit set. It holds the entry's form and its instructions less
// one.
int64_t line_in_entries(std::string_view table, int64_t line, uint32_t instruction) {
  constexpr unsigned kSameLine = 10;  // and the next two forms are one and two lines on
  constexpr unsigned kNoColumns = 13;
  constexpr unsigned kLongForm = 14;
  uint64_t end = 0;
  for (size_t at = 0; at < table.size(); ++at) {
    const auto head = static_cast<uint8_t>(table[at]);
    if (head < 0x80) continue;
    const unsigned form = head >> 3 & 15;
    if (form >= kSameLine && form < kNoColumns) line += form - kSameLine;
    if (form == kNoColumns || form == kLongForm) line += signed_number(table.substr(at + 1));
    end += (head & 7) + 1;
    if (end > instruction) return line;
  }
  return 0;
}

}  // namespace

uint32_t python_line(std::string_view table, unsigned minor_version, uint32_t first_line,
                     uint32_t instruction) {
  const int64_t line =
      (minor_version == 10 ? line_in_pairs : line_in_entries)(table, first_line, instruction);
  return static_cast<uint32_t>(std::clamp<int64_t>(line, 0, INT32_MAX));
}

}  // namespace wavelens::record
