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
  // Given the functions that hold the addresses, it returns those, or others, whose code is to be kept and
  // named at every instruction. Both ascend. All of a GPU's are kept.
  std::function<std::vector<Range>(const std::vector<Range>& hit)> choose_code;
};

struct Symbolized {
  format::Names
      names;  // frames and loops for every address, the ranges of their functions, and the chosen code
  DebugSearch search;
  bool has_dwarf = false;
  std::string dwarf_fault;  // why some or all of the DWARF could not be used
  std::string disassembly_fault;
};

// Names addresses of a module. libelf and libdw read files that may be malformed, or be cut short while they
// are mapped, so call this in a process that can be lost.
Symbolized symbolize(const ElfFile& binary, const format::Module& module, const Request& request,
                     const Effort& effort);

}  // namespace wavelens::binary
