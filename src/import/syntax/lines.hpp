#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "import/input.hpp"

namespace wavelens::importers {

// The head of a text file as LineReader would read it: in UTF-8, and with no byte order mark.
std::string text_of_head(std::string_view head);

// Reads a text file of any size, also as Windows saves one: with a byte order mark, in UTF-16, or with CRLF.
class LineReader {
 public:
  static constexpr size_t kLongestLine = 64 << 20;

  explicit LineReader(const Input& input) : stream_(input) {}

  // Without its end, and good until the next call. Empty after the last. Throws Damage.
  std::optional<std::string_view> next();

  uint64_t number() const { return number_; }                // of the latest line, from 1
  bool is_unterminated() const { return is_unterminated_; }  // it is the last, and may be cut off

 private:
  bool refill();

  ByteStream stream_;
  std::string text_;
  size_t at_ = 0;
  std::string undecoded_;
  std::string mark_;  // the first two bytes
  uint64_t number_ = 0;
  bool follows_return_ = false;
  bool is_unterminated_ = false;
};

}  // namespace wavelens::importers
