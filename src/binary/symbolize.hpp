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

struct Request {
  Addresses addresses;
  // Those and more, to name instead if debug information is found. May be left empty.
  Addresses addresses_given_debug_info;
  Sources sources = Sources::kDebugInfo;
};

struct Symbolized {
  format::Names names;  // frames for every address, and the ranges of their functions
  DebugSearch search;
  bool has_dwarf = false;
  std::string dwarf_fault;  // why some or all of the DWARF could not be used
};

// Names addresses of a module. libelf and libdw read files that may be malformed, or be cut short while they
// are mapped, so call this in a process that can be lost.
Symbolized symbolize(const ElfFile& binary, const format::Module& module, const Request& request,
                     const Effort& effort);

}  // namespace wavelens::binary
