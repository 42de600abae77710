#include "analysis/render/width.hpp"

#include <algorithm>
#include <clocale>
#include <cstdint>
#include <cwchar>

namespace wavelens::analysis::render {
namespace {

bool is_continuation(char byte) {
  return (byte & 0xC0) == 0x80;
}

// Our output is UTF-8 whatever the user's locale, so widths come from a locale of our own.
size_t width_of_code_point(uint32_t code_point) {
  constexpr uint32_t kFirstCombining = 0x300;
  constexpr uint32_t kFirstEastAsian = 0x2E80;
  const bool is_ours = code_point == U'…' || code_point == U'→' || (code_point >= U'─' && code_point <= U'╿');
  if (code_point < kFirstCombining || is_ours) return 1;
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  int width = -1;
  if (utf8 != nullptr) {
    const locale_t previous = uselocale(utf8);
    width = wcwidth(static_cast<wchar_t>(code_point));
    uselocale(previous);
  }
  if (width >= 0) return width;
  return code_point < kFirstEastAsian ? 1 : 2;
}

// Removes the first character and returns its width.
size_t take_character(std::string_view& text) {
  size_t length = 1;
  while (length < std::min<size_t>(text.size(), 4) && is_continuation(text[length])) ++length;
  uint32_t code_point = static_cast<uint8_t>(text[0]) & (length == 1 ? 0x7FU : 0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) code_point = code_point << 6 | (byte & 0x3F);
  text.remove_prefix(length);
  return width_of_code_point(code_point);
}

std::string_view prefix_within(std::string_view text, size_t width) {
  std::string_view rest = text;
  for (size_t used = 0; !rest.empty();) {
    const size_t size = text.size() - rest.size();
    used += take_character(rest);
    if (used > width) return text.substr(0, size);
  }
  return text;
}

}  // namespace

size_t width_of(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += take_character(text);
  return width;
}

std::string cut_end(std::string_view text, size_t width) {
  if (prefix_within(text, width).size() == text.size()) return std::string(text);
  return width == 0 ? "" : std::string(prefix_within(text, width - 1)).append(kEllipsis);
}

std::string cut_start(std::string_view text, size_t width) {
  size_t rest = width_of(text);
  if (rest <= width) return std::string(text);
  if (width == 0) return "";
  while (rest > width - 1) rest -= take_character(text);
  return std::string(kEllipsis).append(text);
}

std::string wrapped(std::string_view lead, std::string_view text, size_t width) {
  const size_t indent = width_of(lead);
  const size_t room = std::max(width, indent + 2) - indent;
  std::string result(lead);
  while (true) {
    std::string_view line = prefix_within(text, room);
    if (line.size() == text.size()) return result.append(line) + '\n';
    const size_t space = text.substr(0, line.size() + 1).rfind(' ');
    const bool breaks_at_space = space != std::string_view::npos && space != 0;
    if (breaks_at_space) line = line.substr(0, space);
    text.remove_prefix(line.size() + (breaks_at_space ? 1 : 0));
    result.append(line).append("\n").append(indent, ' ');
  }
}

}  // namespace wavelens::analysis::render
