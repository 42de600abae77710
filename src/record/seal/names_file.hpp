#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "format/name_index.hpp"

namespace wavelens::record {

// One module's names file, and what has been added to it since it was read.
class NamesFile {
 public:
  // An outline says what is sealed, with "?" for each function's name. Those names are most of the memory.
  enum class Keep { kAll, kOutline };

  // A file that is absent holds nothing. Throws Error for one of a newer format.
  NamesFile(const std::string& recording, const std::string& module_id, Keep keep);

  // Returns 0, or the errno for which the names are only in memory.
  [[nodiscard]] int append(format::Names names);

  const format::NameIndex& index() const { return index_; }
  format::NameIndex take_index() { return std::move(index_); }
  // In no order, and some more than once.
  const std::vector<uint64_t>& addresses() const { return addresses_; }
  const std::map<uint64_t, uint64_t>& function_sizes() const { return function_sizes_; }
  uint64_t source_bytes() const { return source_bytes_; }
  uint64_t code_bytes() const { return code_bytes_; }
  uint64_t damaged_places() const { return damaged_places_; }

 private:
  void add(format::Names names);

  Keep keep_;
  std::string directory_;
  std::string path_;
  format::NameIndex index_;
  std::vector<uint64_t> addresses_;
  std::map<uint64_t, uint64_t> function_sizes_;  // by start
  uint64_t source_bytes_ = 0;
  uint64_t code_bytes_ = 0;
  uint64_t damaged_places_ = 0;
};

}  // namespace wavelens::record
