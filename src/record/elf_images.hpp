// Telling whether a file is a given loaded module, and making one where there is none.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/file.hpp"
#include "format/ring_records.hpp"
#include "unwind/memory.hpp"

namespace wavelens::record {

// What the runtime would work out from the loaded module: see format/elf_image.hpp. Empty if it is not ELF.
std::optional<uint64_t> fingerprint_of_file(int fd);

// What the runtime would work out about a module, from the memory of the process that has loaded it.
struct LoadedImage {
  ring::ModuleRecord record{};
  std::vector<Elf64_Phdr> segments;
  uint64_t bias = 0;
  uint64_t entry_point = 0;
  uint64_t code_start = 0;
  uint64_t code_size = 0;
};

std::optional<LoadedImage> read_loaded_image(unwind::Memory& memory, uint64_t header);

// A file rebuilt from the segments of a module that a process has loaded, with its header at `start`. It has
// dynamic symbols and unwind entries but no debug information. Empty if the memory cannot be read.
Fd copy_loaded_image(uint32_t pid, uint64_t start);

// The code that the kernel maps into every process, as a file.
Fd copy_vdso();

}  // namespace wavelens::record
