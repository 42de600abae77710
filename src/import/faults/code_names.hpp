#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/elf_file.hpp"
#include "format/name_index.hpp"
#include "import/faults/gpu_fault.hpp"

namespace wavelens::importers {

// The functions, lines and instructions at some addresses of one GPU code object.
class GpuCodeNames {
 public:
  // The addresses are as in binary/gpu_code.hpp.
  GpuCodeNames(const binary::ElfFile& file, std::vector<uint64_t> addresses);

  // Outermost first. There is always one.
  void append_frames(uint64_t address, std::vector<CodeFrame>& frames) const;
  // Mangled, or empty.
  std::string symbol_at(uint64_t address) const;
  // If no disassembler is installed, it says so instead.
  std::string disassembly_around(uint64_t address) const;

 private:
  format::NameIndex names_;
  std::vector<std::pair<binary::Range, std::string>> symbols_;
  std::string remedy_;
};

}  // namespace wavelens::importers
