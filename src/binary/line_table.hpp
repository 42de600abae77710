// libdw expands a unit's whole line table, sorts it and keeps it. That is most of the cost of naming a few
// addresses, and the sorting mixes the lines of code that the linker dropped with those of code that it kept.
// This reader runs the table's program once and stores only the answers.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.hpp"

namespace wavelens::binary {

struct SourceLine {
  static constexpr uint64_t kNoFile = UINT64_MAX;
  uint64_t file = kNoFile;  // for LineTable::path
  uint32_t line = 0;
};

// One unit's line table, of DWARF 2 to 5. A malformed one has no lines from the fault on.
class LineTable {
 public:
  struct Row {
    uint64_t address = 0;
    uint64_t file = 1;
    uint64_t line = 1;
    // NVIDIA's: the row of the call that was inlined, counted from 1 in the sequence, and where in .debug_str
    // the callee's name is.
    uint64_t caller = 0;
    uint64_t inlined_name = 0;
  };
  struct Sequence {
    const char* address_field = nullptr;  // where the file holds its first address
    std::vector<Row> rows;                // the last only ends it
  };

  // The file's sections must not be compressed. Relative paths start at `unit_directory`.
  LineTable(const ElfFile& file, uint64_t offset, std::string_view unit_directory);

  // One for each address. Code that starts below `lowest_code_address` was dropped by the linker.
  std::vector<SourceLine> lines_at(Addresses addresses, uint64_t lowest_code_address) const;
  void for_each_sequence(const std::function<void(const Sequence&)>& visit) const;
  // Empty if there is no such file.
  std::string path(uint64_t file) const;

 private:
  struct Entry {
    std::string_view name;
    uint64_t directory = 0;
  };
  enum class Effect { kNone, kAddress, kRow, kEndOfSequence };

  void read_old_entries(ByteReader& header);
  std::vector<Entry> read_entries(ByteReader& header, const ElfFile& file) const;
  Effect run_extended(ByteReader in, Row& row) const;
  Effect run_instruction(ByteReader& in, Row& row) const;

  std::string_view unit_directory_;
  uint64_t offset_size_ = 4;
  uint64_t instruction_size_ = 1;
  uint64_t inlined_names_start_ = 0;
  int8_t line_base_ = 0;
  uint8_t line_range_ = 1;
  std::string_view operand_counts_;  // of the standard opcodes, from 1
  std::vector<Entry> directories_;
  std::vector<Entry> files_;
  ByteReader program_{{}, false};
};

}  // namespace wavelens::binary
