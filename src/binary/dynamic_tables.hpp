#pragma once

#include <string_view>

#include "binary/elf_file.hpp"

namespace wavelens::binary {

// What the loader reads. It is found through the program headers, so it is there without a section table.
struct DynamicTables {
  std::string_view symbols;
  std::string_view strings;
  std::string_view plt_relocations;  // both with addends
  std::string_view other_relocations;
};

// Also reads an image copied from memory, in which the loader has relocated the dynamic section.
DynamicTables dynamic_tables(const ElfFile& file);

}  // namespace wavelens::binary
