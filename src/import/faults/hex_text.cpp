#include "import/faults/hex_text.hpp"

#include <fmt/core.h>

#include "binary/byte_reader.hpp"

namespace wavelens::importers {

uint32_t word_at(std::string_view bytes, size_t index) {
  return static_cast<uint32_t>(binary::ByteReader(bytes.substr(4 * index), false).fixed(4));
}

std::string memory_text(std::string_view bytes, uint64_t address) {
  constexpr size_t kLineBytes = 32;
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += kLineBytes) {
    const std::string_view line = bytes.substr(at, kLineBytes);
    if (at != 0 && at + kLineBytes < bytes.size() && line == bytes.substr(at - kLineBytes, kLineBytes)) {
      if (!text.ends_with("*\n")) text += "*\n";
      continue;
    }
    text += fmt::format("{:#06x}:", address + at);
    for (size_t word = 0; word < line.size() / 4; ++word) text += fmt::format(" {:08x}", word_at(line, word));
    text += "\n";
  }
  return text;
}

std::string registers_text(std::string_view bytes, std::string_view prefix) {
  constexpr size_t kPerLine = 6;
  std::string text;
  for (size_t i = 0, count = bytes.size() / 4; i < count; ++i) {
    text += fmt::format("{:>5}: {:08x}{}", fmt::format("{}{}", prefix, i), word_at(bytes, i),
                        (i + 1) % kPerLine == 0 || i + 1 == count ? "\n" : " ");
  }
  return text;
}

}  // namespace wavelens::importers
