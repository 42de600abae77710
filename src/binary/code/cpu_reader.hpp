#pragma once

#include "binary/code/structure.hpp"
#include "binary/symbol_tables.hpp"

namespace wavelens::binary {

// For a processor that we do not know, it finds no instructions. The arguments must outlive it.
CodeReader cpu_reader(const ElfFile& binary, const SymbolTables& symbols, Pager& pager);

}  // namespace wavelens::binary
