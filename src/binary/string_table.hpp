#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "format/vocabulary.hpp"

namespace wavelens::binary {

// Adds each string to a chunk's table once.
class StringTable {
 public:
  explicit StringTable(std::vector<std::string>& strings)
      : strings_(strings), ids_(0, Hash{&strings}, Equal{&strings}) {
    for (format::StringId id = 0; id < strings.size(); ++id) ids_.insert(id);
  }

  format::StringId intern(std::string text) {
    strings_.push_back(std::move(text));
    const auto [entry, is_new] = ids_.insert(static_cast<format::StringId>(strings_.size() - 1));
    if (!is_new) strings_.pop_back();
    return *entry;
  }

 private:
  // The set holds only indexes, because demangled names can add up to tens of megabytes.
  struct Hash {
    const std::vector<std::string>* strings;
    size_t operator()(format::StringId id) const { return std::hash<std::string>()((*strings)[id]); }
  };
  struct Equal {
    const std::vector<std::string>* strings;
    bool operator()(format::StringId a, format::StringId b) const { return (*strings)[a] == (*strings)[b]; }
  };

  std::vector<std::string>& strings_;
  std::unordered_set<format::StringId, Hash, Equal> ids_;
};

}  // namespace wavelens::binary
