#pragma once

#include <string>

#include "binary/addresses.hpp"
#include "binary/debug_search.hpp"
#include "binary/effort.hpp"
#include "format/names.hpp"

namespace wavelens::binary {

class ElfFile;

// Each includes those before it. The lower ones are for when a higher one ends in a crash.
enum class Sources { kBinarySymbols, kDebugInfo };

struct Symbolized {
  format::Names names;  // frames for every address, and the ranges of their functions
  DebugSearch search;
  bool has_dwarf = false;
  std::string dwarf_fault;  // why DWARF that is there was not used
};

// Names addresses of a module. libelf and libdw read files that may be malformed, or be cut short while they
// are mapped, so call this in a process that can be lost.
Symbolized symbolize(const ElfFile& binary, const format::Module& module, Addresses addresses,
                     Sources sources, const Effort& effort);

}  // namespace wavelens::binary
