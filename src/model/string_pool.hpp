#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

namespace wavelens::model {

using StringId = uint32_t;  // 0 is the empty string

// Stores each string once. Its views stay valid as it grows and when it is moved.
class StringPool {
 public:
  StringPool() { intern(""); }
  StringPool(StringPool&&) = default;
  StringPool& operator=(StringPool&&) = default;

  StringId intern(std::string_view text) {
    if (const std::optional<StringId> known = find(text)) return *known;
    const auto id = static_cast<StringId>(strings_.size());
    ids_.emplace(strings_.emplace_back(text), id);
    return id;
  }

  std::optional<StringId> find(std::string_view text) const {
    const auto found = ids_.find(text);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
  }

  std::string_view operator[](StringId id) const { return strings_[id]; }

 private:
  std::deque<std::string> strings_;
  tsl::robin_map<std::string_view, StringId> ids_;
};

}  // namespace wavelens::model
