// The facts of a names file that readers use.
#pragma once

namespace wavelens::format {

constexpr const char* kMachineFact = "machine";  // ELF's number for the processor
constexpr const char* kDisassemblyFaultFact =
    "disassembly_fault";  // why a GPU's code has none, and what to do

}  // namespace wavelens::format
