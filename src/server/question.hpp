#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.hpp"

namespace wavelens::server {

// What the page asks, as in "tree?metric=cpu_time&from=0". viewer/src/api/ has the answers' types.
// Reading a parameter throws UsageError if it is malformed.
struct Question {
  std::string name;
  std::map<std::string, std::string, std::less<>> parameters;

  // From text that is encoded as in a URL.
  static Question parse(std::string_view text);

  // What its answer is stored under. The page makes the same: parameters in order, none empty, none encoded.
  std::string key() const;

  Question with(const std::string& parameter, std::string value) const;
  Question with(const std::string& parameter, int64_t value) const;

  std::string_view text(std::string_view parameter) const;  // empty if absent
  std::optional<int64_t> optional_number(std::string_view parameter) const;
  int64_t number(std::string_view parameter, int64_t lowest = INT64_MIN, int64_t highest = INT64_MAX) const;
  std::vector<int64_t> numbers(std::string_view parameter) const;  // with commas between them

  // From `from`, `to` and `tracks`, which is a list such as "1,4-9".
  analysis::Filter filter(const model::Run& run) const;
};

}  // namespace wavelens::server
