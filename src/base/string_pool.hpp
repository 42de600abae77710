#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace wavelens {

using StringId = uint32_t;  // 0 is the empty string

// Stores each string once. Its views stay valid as it grows and when it is moved.
class StringPool {
 public:
  StringPool() { intern(""); }

  StringId intern(std::string_view text) {
    if (const std::optional<StringId> known = find(text)) return *known;
    const auto id = static_cast<StringId>(strings_->size());
    strings_->emplace_back(text);
    ids_.insert(id);
    return id;
  }

  std::optional<StringId> find(std::string_view text) const {
    const auto found = ids_.find(text);
    return found == ids_.end() ? std::nullopt : std::optional(*found);
  }

  std::string_view operator[](StringId id) const { return (*strings_)[id]; }
  size_t size() const { return strings_->size(); }

 private:
  using Strings = std::deque<std::string>;

  // Ids are hashed and compared by their text, so that the index need hold only ids: there may be millions.
  struct Hash {
    const Strings* hashed;

    size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
    size_t operator()(StringId id) const { return (*this)((*hashed)[id]); }
  };
  struct Equal {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
    const Strings* compared;

    bool operator()(StringId a, StringId b) const { return a == b; }
    bool operator()(StringId id, std::string_view text) const { return (*compared)[id] == text; }
    bool operator()(std::string_view text, StringId id) const { return (*this)(id, text); }
  };

  std::unique_ptr<Strings> strings_ = std::make_unique<Strings>();
  tsl::robin_set<StringId, Hash, Equal, std::allocator<StringId>, true> ids_{0, Hash{strings_.get()},
                                                                             Equal{strings_.get()}};
};

}  // namespace wavelens
