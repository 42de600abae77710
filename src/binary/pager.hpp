#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace wavelens::binary {

class ElfFile;

// Keeps the resident part of mapped files small, by handing their pages back to the page cache whenever they
// add up. One that is off does nothing, and only such a one may be shared between threads.
class Pager {
 public:
  explicit Pager(bool is_on);

  // The file must outlive the last step.
  void watch(const ElfFile& file);

  // To be called for each read that may land on a page of its own.
  void step() {
    if (statm_ && ++steps_ % kStepsPerCheck == 0) check();
  }
  // To be called after reading much.
  void check();

 private:
  static constexpr uint64_t kStepsPerCheck = 16;
  uint64_t resident_file_bytes() const;

  Fd statm_;
  std::vector<std::string_view> mappings_;
  uint64_t steps_ = 0;
  uint64_t floor_bytes_ = 0;
};

}  // namespace wavelens::binary
