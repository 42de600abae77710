// Small steps of parsing. Each `take` removes what it read from the front of the text.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wavelens::binary {

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  if (is_there) text.remove_prefix(prefix.size());
  return is_there;
}

inline std::optional<uint64_t> take_number(std::string_view& text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

// Empty beyond Unicode.
inline std::string utf8_of(uint64_t code_point) {
  if (code_point > 0x10FFFF) return {};
  if (code_point < 0x80) return {static_cast<char>(code_point)};
  const int tail = 1 + (code_point >= 0x800) + (code_point >= 0x10000);
  std::string bytes(1, static_cast<char>(0xFF80 >> tail | code_point >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3F));
  return bytes;
}

}  // namespace wavelens::binary
