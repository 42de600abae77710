#pragma once

#include <vector>

#include "binary/elf_file.hpp"
#include "binary/pager.hpp"

namespace wavelens::binary {

// For each address, the .eh_frame entry that starts nearest at or below it, which may not reach it. Stripping
// leaves these, so they give the bounds of functions that have no symbol.
std::vector<Range> preceding_unwind_entries(const ElfFile& file, Addresses addresses, Pager& pager);

// By start.
std::vector<Range> all_unwind_entries(const ElfFile& file);

}  // namespace wavelens::binary
