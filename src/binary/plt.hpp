#pragma once

#include <optional>
#include <string_view>

#include "binary/dynamic_tables.hpp"
#include "binary/elf_file.hpp"

namespace wavelens::binary {

// A stub jumps to a symbol, or else to what the indirect function at `resolver` chose.
struct PltStub {
  Range range;
  std::string_view symbol;
  uint64_t resolver = 0;
};

// Finds what a stub calls by decoding it, because linkers lay stubs out in too many ways to count on their
// order.
class PltReader {
 public:
  explicit PltReader(const ElfFile& file);

  std::optional<PltStub> stub_at(uint64_t address) const;

 private:
  Range entry_around(uint64_t address) const;
  std::optional<uint64_t> x86_64_slot(Range entry) const;
  std::optional<uint64_t> aarch64_slot(Range& entry) const;
  std::optional<uint64_t> ppc64le_slot(Range& entry) const;
  std::optional<uint64_t> slot_of_words_around(uint64_t address, Range& entry) const;
  std::optional<GElf_Rela> relocation_of(uint64_t slot) const;

  const ElfFile& file_;
  DynamicTables dynamic_;
  Elf_Data* symbols_;
  Elf_Data* plt_relocations_;
  Elf_Data* other_relocations_;
};

}  // namespace wavelens::binary
