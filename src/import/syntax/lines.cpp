#include "import/syntax/lines.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "import/syntax/unicode.hpp"

namespace wavelens::importers {
namespace {

constexpr size_t kPieceBytes = 256 << 10;
constexpr std::string_view kLittleEndianMark = "\xFF\xFE";
constexpr std::string_view kBigEndianMark = "\xFE\xFF";

// Moves the whole characters of `bytes` to `text`.
void decode(std::string_view mark, std::string& bytes, std::string& text) {
  if (mark != kLittleEndianMark && mark != kBigEndianMark) {
    text += bytes;
    return bytes.clear();
  }
  const auto unit = [&, high = static_cast<size_t>(mark == kLittleEndianMark)](size_t at) -> uint32_t {
    return static_cast<uint8_t>(bytes[at + high]) << 8 | static_cast<uint8_t>(bytes[at + 1 - high]);
  };
  size_t at = 0;
  while (at + 2 <= bytes.size() && (!is_high_surrogate(unit(at)) || at + 4 <= bytes.size())) {
    const bool is_pair = is_high_surrogate(unit(at)) && is_low_surrogate(unit(at + 2));
    append_utf8(text, is_pair ? joined_surrogates(unit(at), unit(at + 2)) : unit(at));
    at += is_pair ? 4 : 2;
  }
  bytes.erase(0, at);
}

}  // namespace

std::string text_of_head(std::string_view head) {
  std::string bytes(head);
  std::string text;
  decode(head.substr(0, 2), bytes, text);
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

bool LineReader::refill() {
  text_.erase(0, std::exchange(at_, 0));
  if (text_.size() > kLongestLine) {
    throw Damage(fmt::format("has more than {} in line {}", human_bytes(kLongestLine), number_ + 1),
                 "Check that it is a text file, with one record on each line.");
  }
  const size_t kept = undecoded_.size();
  undecoded_.resize(kept + kPieceBytes);
  const size_t count = stream_.read(undecoded_.data() + kept, kPieceBytes);
  undecoded_.resize(kept + count);
  const bool is_first = mark_.empty();
  if (is_first) mark_ = undecoded_.substr(0, 2);
  decode(mark_, undecoded_, text_);
  if (is_first && text_.starts_with(kByteOrderMark)) at_ = kByteOrderMark.size();
  return count != 0;
}

std::optional<std::string_view> LineReader::next() {
  for (size_t length = 0;;) {
    if (at_ < text_.size() && std::exchange(follows_return_, false) && text_[at_] == '\n') ++at_;
    while (at_ + length < text_.size() && text_[at_ + length] != '\n' && text_[at_ + length] != '\r')
      ++length;
    const bool is_ended = at_ + length < text_.size();
    if (!is_ended && refill()) continue;
    if (!is_ended && length == 0) return std::nullopt;
    ++number_;
    is_unterminated_ = !is_ended;
    follows_return_ = is_ended && text_[at_ + length] == '\r';
    return std::string_view(text_).substr(std::exchange(at_, at_ + length + static_cast<size_t>(is_ended)),
                                          length);
  }
}

}  // namespace wavelens::importers
