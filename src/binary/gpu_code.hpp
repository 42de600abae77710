// The code objects of GPUs: NVIDIA's cubins and AMD's.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "binary/elf_file.hpp"

namespace wavelens::binary {

// All of a cubin's functions are at address 0 of their own sections, so its addresses are offsets in the
// file. Those of AMD's are virtual addresses, as in any ELF file.
struct GpuFunction {
  std::string_view name;  // mangled
  Range range;
  int index = 0;  // in the symbol table
};

// By address. A cubin's kernel comes before the subroutines that lie within it.
std::vector<GpuFunction> gpu_functions(const ElfFile& code_object);

// Where each begins, by its name.
std::map<std::string, uint64_t, std::less<>> function_addresses(const ElfFile& code_object);

}  // namespace wavelens::binary
