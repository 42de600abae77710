// Telling whether a file is a given loaded module, and making one where there is none.
#pragma once

#include <cstdint>
#include <optional>

#include "base/file.hpp"

namespace wavelens::record {

// What the runtime would work out from the loaded module: see format/elf_image.hpp. Empty if it is not ELF.
std::optional<uint64_t> fingerprint_of_file(int fd);

// A file rebuilt from the segments of a module that a process has loaded, with its header at `start`. It has
// dynamic symbols and unwind entries but no debug information. Empty if the memory cannot be read.
Fd copy_loaded_image(uint32_t pid, uint64_t start);

// The code that the kernel maps into every process, as a file.
Fd copy_vdso();

}  // namespace wavelens::record
