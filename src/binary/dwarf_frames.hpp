#pragma once

#include <vector>

#include "binary/effort.hpp"
#include "binary/elf_file.hpp"
#include "binary/pager.hpp"
#include "binary/unit_frames.hpp"

namespace wavelens::binary {

// Files whose debug sections are not compressed.
struct DwarfFiles {
  const ElfFile* main = nullptr;
  const ElfFile* shared = nullptr;  // what dwz moved out, if it did
};

// Reads only the units that hold an address. An address is in one unit of the result at most.
std::vector<UnitFrames> read_dwarf_frames(DwarfFiles files, Addresses addresses, uint64_t lowest_code_address,
                                          const Effort& effort, Pager& pager);

}  // namespace wavelens::binary
