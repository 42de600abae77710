#pragma once

#include <elf.h>

#include <cstdint>
#include <span>
#include <vector>

#include "unwind/table.hpp"

namespace wavelens::record {

// The unwind table in a module's file, which serves every process that has loaded it. The file is mapped, so
// that only the pages that are needed are read. Should it be cut short meanwhile, they read as zeros.
class UnwindFile {
 public:
  UnwindFile(int fd, std::span<const Elf64_Phdr> segments);
  UnwindFile(const UnwindFile&) = delete;
  UnwindFile& operator=(const UnwindFile&) = delete;
  ~UnwindFile();

  // Empty if the file has none.
  unwind::Table table(uint64_t bias) const;

  // Keeps the recorder small: they come back from the page cache when needed.
  void release_pages() const;

 private:
  unwind::Region region_at(std::span<const Elf64_Phdr> segments, uint64_t address) const;
  void make_index(int fd, std::span<const Elf64_Phdr> segments);

  const uint8_t* bytes_ = nullptr;
  size_t size_ = 0;
  std::vector<int32_t> made_index_;
  unwind::Table table_;  // at ELF addresses
};

}  // namespace wavelens::record
