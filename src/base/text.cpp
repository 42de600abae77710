#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace wavelens {
namespace {

struct CodePoint {
  uint32_t value = 0;
  size_t length = 0;  // 0 if the bytes are not valid UTF-8
};

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const size_t length = 2 + (lead >= 0xE0) + (lead >= 0xF0);
  if (text.size() < length) return {};
  uint32_t value = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return {};
    value = value << 6 | (byte & 0x3F);
  }
  constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < kSmallest[length] || value > 0x10FFFF || surrogate) return {};
  return {value, length};
}

bool is_control(uint32_t code_point) {
  return code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0);
}

std::string escaped(std::string_view text, bool escape_controls) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const CodePoint point = first_code_point(text);
    const bool keep = point.length != 0 && !(escape_controls && is_control(point.value));
    if (keep) {
      result += text.substr(0, point.length);
    } else {
      result += "\\x" + to_hex(text.substr(0, 1));
    }
    text.remove_prefix(keep ? point.length : 1);
  }
  return result;
}

// `units` go up in steps of 1000, and values in the first are whole.
std::string scaled(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; std::fabs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const double size = std::fabs(value);
  const int decimals = unit == units.begin() ? 0 : (size < 99.95) + (size < 9.995);
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  return escaped(text, false);
}

std::string printable(std::string_view text) {
  return escaped(text, true);
}

std::string shell_quoted(std::string_view text) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-+=/.,:@%").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string result = "'";
  for (const char c : text) result += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
  return result + "'";
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  for (const char byte : bytes) {
    result += kDigits[(byte >> 4) & 15];
    result += kDigits[byte & 15];
  }
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const size_t end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string human_duration(int64_t nanoseconds) {
  return scaled(static_cast<double>(nanoseconds), {"ns", "µs", "ms", "s"});
}

std::string human_bytes(uint64_t bytes) {
  return scaled(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB"});
}

std::string counted(uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", count, noun) : fmt::format("{} {}", count, plural);
}

}  // namespace wavelens
