// GPU code, through the vendors' disassemblers: NVIDIA's nvdisasm, and LLVM's for AMD.
#pragma once

#include "binary/code/structure.hpp"
#include "binary/elf_file.hpp"

namespace wavelens::binary {

struct GpuDisassembly {
  std::vector<format::Disassembly> rows;  // by address
  std::map<uint64_t, std::vector<uint64_t>> tables;
  std::string fault;  // why there are no rows

  FunctionCode code_of(Range function) const;
};

bool is_gpu_machine(uint64_t machine);
// The path of the one for ELF's number of the machine, or an empty one.
std::string find_disassembler(uint64_t machine);
std::string_view disassembler_remedy(uint64_t machine);

// The functions ascend.
GpuDisassembly disassemble_gpu_code(const ElfFile& file, const std::vector<Range>& functions,
                                    const Effort& effort);

// Fills in the flow and target of a row of AMD's code, from its address and text.
void find_amd_flow(format::Disassembly& row);

// Each is defined in the file of its vendor.
GpuDisassembly parse_nvdisasm(std::string_view output, const ElfFile& file);
GpuDisassembly parse_llvm_objdump(std::string_view output);

}  // namespace wavelens::binary
