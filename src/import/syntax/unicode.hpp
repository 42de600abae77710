#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavelens::importers {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool is_high_surrogate(uint32_t unit) {
  return unit >> 10 == 0x36;
}

constexpr bool is_low_surrogate(uint32_t unit) {
  return unit >> 10 == 0x37;
}

constexpr uint32_t joined_surrogates(uint32_t high, uint32_t low) {
  return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

inline void append_utf8(std::string& out, uint32_t point) {
  const int trailing =
      static_cast<int>(point >= 0x80) + static_cast<int>(point >= 0x800) + static_cast<int>(point >= 0x10000);
  constexpr uint32_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLeads[trailing] | point >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) out += static_cast<char>(0x80 | (point >> (6 * i) & 0x3F));
}

}  // namespace wavelens::importers
