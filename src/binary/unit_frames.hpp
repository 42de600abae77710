#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <vector>

#include "binary/elf_file.hpp"
#include "binary/function_name.hpp"

namespace wavelens::binary {

struct DwarfFunction {
  std::string symbol;         // its linkage name or, if it has none, the name in full
  std::string source_name;    // with no scope and no parameters
  uint64_t copy_address = 0;  // where the unit has it out of line, if it does
};

struct DwarfFrame {
  uint32_t function = 0;
  uint32_t file = 0;
  uint32_t line = 0;
};

// What one compilation unit says of the addresses in it. Function 0 and file 0 are the unknown ones.
struct UnitFrames {
  std::vector<uint64_t> addresses;
  std::vector<std::vector<DwarfFrame>> frames;  // for each address, at least one, outermost first
  std::vector<DwarfFunction> functions{{}};
  std::vector<std::string> files{""};
  Language language = Language::kUnknown;
  bool is_split = false;
  std::string missing_file;  // the .dwo file, if there is one and it cannot be read
};

// Fills in all but the addresses. `file` is the one that `unit` is in.
void read_unit_frames(const ElfFile& file, Dwarf_Die unit, uint64_t lowest_code_address, UnitFrames& result);

}  // namespace wavelens::binary
