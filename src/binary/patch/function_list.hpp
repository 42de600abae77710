#pragma once

#include <string>
#include <vector>

#include "binary/elf_file.hpp"

namespace wavelens::binary {

struct ListedFunction {
  Range range;
  std::string name;  // as reports show it
  std::string file;  // of its source, if that was asked for and is known
  bool has_symbol = false;
  bool has_unwind_entry = false;
  // The compiler split it off a function of the same name.
  bool is_cold_part = false;  // and that jumps to it
  bool is_outlined = false;   // and that calls it, as may its inlined copies
};

// All that have a symbol or an unwind entry, but for the PLT's stubs, by address. `path` leads to debug
// files. The file may be malformed: see symbolize.
std::vector<ListedFunction> list_functions(const ElfFile& binary, const std::string& path,
                                           bool wants_files = false);

// "ns::f" for "int ns::f<int>(int) const", and any other name unchanged.
std::string bare_name(const std::string& name);

}  // namespace wavelens::binary
