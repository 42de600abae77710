#include "import/syntax/json.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "base/text.hpp"
#include "import/syntax/unicode.hpp"

namespace wavelens::importers {
namespace {

constexpr size_t kFirstBufferBytes = 256 << 10;
constexpr size_t kPaddingBytes = 16;
constexpr std::string_view kSpaces = " \t\r\n";

constexpr std::array<bool, 256> set_of(std::string_view characters) {
  std::array<bool, 256> members{};
  for (const char c : characters) members[static_cast<unsigned char>(c)] = true;
  return members;
}

constexpr auto kInWords = set_of("0123456789+-.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
constexpr auto kStructure = set_of("{}[]\"");

// The first quote or backslash, eight bytes at a time.
inline const char* find_quote_or_escape(const char* at) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto zero_bytes = [](uint64_t word) { return (word - kOnes) & ~word & (kOnes << 7); };
  for (;; at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    const uint64_t found = zero_bytes(word ^ (kOnes * '"')) | zero_bytes(word ^ (kOnes * '\\'));
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
}

std::optional<uint32_t> take_code_unit(std::string_view& text) {
  uint32_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  if (std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6) return std::nullopt;
  text.remove_prefix(6);
  return unit;
}

// An escape that JSON does not have stays as it is written, as in a Windows path.
void take_escape(std::string_view& text, std::string& out) {
  if (const std::optional<uint32_t> unit = take_code_unit(text)) {
    std::string_view rest = text;
    const uint32_t low = is_high_surrogate(*unit) ? take_code_unit(rest).value_or(0) : 0;
    if (!is_low_surrogate(low)) return append_utf8(out, *unit);
    text = rest;
    return append_utf8(out, joined_surrogates(*unit, low));
  }
  const size_t known = std::string_view("\"\\/bfnrt").find(text[1]);
  out += known == std::string_view::npos ? '\\' : "\"\\/\b\f\n\r\t"[known];
  text.remove_prefix(known == std::string_view::npos ? 1 : 2);
}

}  // namespace

char first_json_character(std::string_view head) {
  if (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  const size_t first = head.find_first_not_of(kSpaces);
  return first == std::string_view::npos ? '\0' : head[first];
}

bool has_json_key(std::string_view head, std::string_view key) {
  const std::string quoted = fmt::format("\"{}\"", key);
  for (size_t at = head.find(quoted); at != std::string_view::npos; at = head.find(quoted, at + 1)) {
    if (first_json_character(head.substr(at + quoted.size())) == ':') return true;
  }
  return false;
}

JsonReader::JsonReader(const Input& input)
    : stream_(input), buffer_(kFirstBufferBytes + kPaddingBytes, '"'), at_(buffer_.data()), end_(at_) {}

bool JsonReader::refill() {
  const auto kept = static_cast<size_t>(end_ - at_);
  buffer_offset_ += at_ - buffer_.data();
  std::memmove(buffer_.data(), at_, kept);
  if (kept > kLongestToken) {
    throw Damage(
        fmt::format("has a value of more than {} at byte {}", human_bytes(kLongestToken), buffer_offset_),
        "Look there for a missing quote.");
  }
  if (kept > buffer_.size() / 2) buffer_.resize(2 * buffer_.size());
  const size_t count = stream_.read(buffer_.data() + kept, buffer_.size() - kPaddingBytes - kept);
  buffer_[kept + count] = '"';
  at_ = buffer_.data();
  end_ = at_ + kept + count;
  if (buffer_offset_ + kept == 0 && std::string_view(at_, end_).starts_with(kByteOrderMark))
    at_ += kByteOrderMark.size();
  return count != 0;
}

void JsonReader::fail() const {
  const uint64_t offset = buffer_offset_ + (at_ - buffer_.data());
  if (at_ == end_) throw Damage(fmt::format("is cut off at byte {}", offset));
  throw Damage(fmt::format("is not valid JSON at byte {}", offset), "Mend it there, or make the file again.");
}

bool JsonReader::enter(char bracket) {
  if (peek_value() != bracket) {
    skip();
    return false;
  }
  ++values_taken_;
  ++at_;
  if (++depth_ <= kMostDepth) return true;
  throw Damage(fmt::format("nests more than {} deep", kMostDepth),
               "Make it again with a limit on the depth.");
}

bool JsonReader::ends_here() {
  while (peek() == ',') ++at_;
  return peek() == 0;
}

std::string_view JsonReader::take_key() {
  if (*at_ != '"') fail();
  std::string_view key = take_string();
  if (*at_ != ':') {
    key = key_.assign(key);  // as the buffer may move
    if (peek_value() != ':') fail();
  }
  ++at_;
  return key;
}

std::string_view JsonReader::take_raw_string(bool& has_escapes) {
  for (size_t length = 1;;) {
    const char* stop = find_quote_or_escape(at_ + length);
    length = stop - at_;
    if (stop != end_ && *stop == '"') return {std::exchange(at_, stop + 1) + 1, length - 1};
    if (stop + 1 < end_) {
      has_escapes = true;
      length += 2;
    } else if (!refill()) {
      at_ = end_;
      fail();
    }
  }
}

inline std::string_view JsonReader::take_string() {
  const char* stop = find_quote_or_escape(at_ + 1);
  if (stop == end_ || *stop != '"') return take_awkward_string();
  return {std::exchange(at_, stop + 1) + 1, stop};
}

// It has escapes, or goes on beyond the buffer.
std::string_view JsonReader::take_awkward_string() {
  bool has_escapes = false;
  std::string_view raw = take_raw_string(has_escapes);
  if (!has_escapes) return raw;
  unescaped_.clear();
  for (size_t at = raw.find('\\'); at != std::string_view::npos; at = raw.find('\\')) {
    unescaped_.append(raw.substr(0, at));
    raw.remove_prefix(at);
    take_escape(raw, unescaped_);
  }
  return unescaped_.append(raw);
}

// One that touches the end of the text may have lost digits.
std::string_view JsonReader::take_word() {
  for (size_t length = 0;;) {
    while (kInWords[static_cast<unsigned char>(at_[length])]) ++length;
    if (length == 0) fail();
    if (at_ + length != end_) return {std::exchange(at_, at_ + length), length};
    if (!refill()) {
      at_ = end_;
      fail();
    }
  }
}

std::string_view JsonReader::text() {
  ++values_taken_;
  const char first = peek_value();
  if (first == '"') return take_string();
  if (first != '{' && first != '[') return take_word();
  skip_container();
  return {};
}

void JsonReader::skip() {
  bool has_escapes = false;
  if (peek_value() != '"') {
    text();
    return;
  }
  ++values_taken_;
  take_raw_string(has_escapes);
}

void JsonReader::skip_container() {
  bool has_escapes = false;
  for (size_t depth = 0;;) {
    while (!kStructure[static_cast<unsigned char>(*at_)]) ++at_;
    if (at_ == end_) {
      if (!refill()) fail();
    } else if (*at_ == '"') {
      take_raw_string(has_escapes);
    } else if (const char bracket = *at_++; bracket == '{' || bracket == '[') {
      ++depth;
    } else if (--depth == 0) {
      return;
    }
  }
}

}  // namespace wavelens::importers
