// A cubin has no tree of scopes. Its line table tells what was inlined, in NVIDIA's extension of DWARF.
#pragma once

#include "binary/symbolize.hpp"

namespace wavelens::binary {

// Every function that holds one of the request's addresses is named and disassembled whole.
Symbolized symbolize_cubin(const ElfFile& cubin, const Request& request, const Effort& effort);

}  // namespace wavelens::binary
