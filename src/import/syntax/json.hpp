// Reads JSON of any size, one value at a time.
//
// It is our own because profilers write what simdjson refuses: one document of many gigabytes, cut off, with
// stray commas, NaN, control characters and invalid UTF-8. Parsers that do stream are too slow.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/input.hpp"
#include "import/syntax/decimal.hpp"

namespace wavelens::importers {

// What the JSON in the head of a file starts with, past a byte order mark and spaces. 0 if nothing.
char first_json_character(std::string_view head);

// Whether that key is in the text, at any depth.
bool has_json_key(std::string_view head, std::string_view key);

// Each method takes the next value, whatever its type, and throws Damage if the text ends or is no JSON.
// A view lasts until the next call.
class JsonReader {
 public:
  static constexpr size_t kMostDepth = 1000;  // of what is not skipped
  static constexpr size_t kLongestToken = 64 << 20;

  explicit JsonReader(const Input& input);

  // The first character of the next value, which stays. 0 at the end of the text.
  char peek() {
    while (true) {
      while (static_cast<unsigned char>(*at_) <= ' ') ++at_;
      if (at_ != end_) return *at_;
      if (!refill()) return 0;
    }
  }

  // Calls `visit(key)` for each member, if it is an object. A value that it does not take is skipped.
  void members(const auto& visit) {
    if (!enter('{')) return;
    while (!leave('}')) visit_value([&, key = take_key()] { visit(key); });
  }

  // Likewise `visit()` for each element, if it is an array. Chrome's traces may end without closing theirs.
  void elements(const auto& visit, bool may_stay_open = false) {
    if (!enter('[')) return;
    while (!(may_stay_open && ends_here()) && !leave(']')) visit_value(visit);
  }

  // A string's content, or a number or other word as it is written. Empty for an object or array.
  std::string_view text();
  // These also take a number in quotes.
  std::optional<int64_t> integer(int power = 0) { return scaled_integer(text(), power); }
  std::optional<double> number() { return real_number(text()); }
  void skip();

 private:
  void visit_value(const auto& visit) {
    const uint64_t before = values_taken_;
    visit();
    if (values_taken_ == before) skip();
  }

  char peek_value() {
    const char next = peek();
    if (next == 0) fail();
    return next;
  }
  bool enter(char bracket);
  bool leave(char bracket) {
    char next = peek_value();
    for (; next == ','; next = peek_value()) ++at_;
    if (next != bracket) return false;
    ++at_;
    --depth_;
    return true;
  }
  bool ends_here();
  std::string_view take_key();
  std::string_view take_raw_string(bool& has_escapes);
  inline std::string_view take_string();
  std::string_view take_awkward_string();
  std::string_view take_word();
  void skip_container();
  // Keeps the text from at_ on. Returns whether there was more.
  bool refill();
  [[noreturn]] void fail() const;

  ByteStream stream_;
  std::vector<char> buffer_;
  const char* at_;
  const char* end_;  // a quote stands there, which stops every scan
  uint64_t buffer_offset_ = 0;
  uint64_t values_taken_ = 0;
  size_t depth_ = 0;
  std::string unescaped_;
  std::string key_;
};

}  // namespace wavelens::importers
