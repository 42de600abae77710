// The code objects of GPUs: NVIDIA's cubins and AMD's.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "binary/elf_file.hpp"

namespace wavelens::binary {

// Where each function begins, by its mangled name. All of a cubin's functions are at address 0 of their own
// sections, so its addresses are offsets in the file. Those of AMD's are virtual addresses, as in any ELF
// file.
std::map<std::string, uint64_t, std::less<>> function_addresses(const ElfFile& code_object);

}  // namespace wavelens::binary
