#pragma once

#include <cstdint>
#include <string_view>

#include "unwind/memory.hpp"

namespace wavelens::python {

// The symbols that a loaded module defines for others, found through its own hash table.
class Exports {
 public:
  struct Symbol {
    uint64_t address = 0;  // 0 if there is none of the name
    uint64_t size = 0;
  };

  // `dynamic` is where its dynamic section is in the process.
  Exports(unwind::Memory& memory, uint64_t bias, uint64_t dynamic);

  Symbol find(std::string_view name) const;

 private:
  Symbol find_by_gnu_hash(std::string_view name) const;
  Symbol find_in_all(std::string_view name) const;
  Symbol symbol_if_named(uint32_t index, std::string_view name) const;

  unwind::Memory& memory_;
  uint64_t bias_;
  uint64_t symbols_ = 0;
  uint64_t strings_ = 0;
  uint64_t gnu_hash_ = 0;
  uint64_t plain_hash_ = 0;
};

}  // namespace wavelens::python
