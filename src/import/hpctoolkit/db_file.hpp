// One file of a database, read by offsets that are checked first.
#pragma once

#include <cstring>
#include <string_view>

#include "import/input.hpp"

namespace wavelens::importers::hpctoolkit {

constexpr std::string_view kMagic = "HPCTOOLKIT";

// The structures of an array, as their offsets.
struct Array {
  uint64_t start = 0;
  uint64_t count = 0;
  uint64_t stride = 0;

  uint64_t operator[](uint64_t index) const { return start + index * stride; }
};

// Its methods throw Damage for what lies outside it.
class DbFile {
 public:
  // Throws Error unless it is of version 4.
  explicit DbFile(const Input& input);

  template <class Number>
  Number get(uint64_t offset) const {
    check(offset, sizeof(Number));
    Number number{};
    std::memcpy(&number, content_.bytes().data() + offset, sizeof number);
    return number;
  }

  // One that can be added to without overflow.
  uint64_t pointer(uint64_t offset) const;
  uint64_t section(unsigned index) const { return pointer(0x18 + 0x10 * index); }
  // Of the pointer at that offset. Empty for a null one.
  std::string_view text(uint64_t offset);
  // An intact file has each structure once, so one that takes more work than its size is refused.
  Array array(uint64_t start, uint64_t count, uint64_t stride, uint64_t least_stride);

  bool ends_with(std::string_view footer) const { return content_.bytes().ends_with(footer); }

 private:
  void check(uint64_t offset, uint64_t size) const;
  void spend(uint64_t bytes);

  Content content_;
  uint64_t work_left_;
};

}  // namespace wavelens::importers::hpctoolkit
