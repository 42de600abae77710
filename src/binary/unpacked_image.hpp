// libdw would inflate every compressed section into the heap at each opening, and older versions do not know
// zstd. So the sections that naming needs are unpacked once, into an ELF file of their own that can be
// mapped.
#pragma once

#include <memory>
#include <string_view>

#include "binary/effort.hpp"
#include "binary/elf_file.hpp"

namespace wavelens::binary {

bool has_compressed_dwarf(const ElfFile& file);

// Null if the sections are damaged. The result is cached under `id`, the file's build id or module id.
std::unique_ptr<ElfFile> unpack_dwarf(const ElfFile& file, std::string_view id, const Effort& effort);

// The symbols that some distributions keep, compressed, in .gnu_debugdata. Null if there are none.
std::unique_ptr<ElfFile> unpack_mini_debug_info(const ElfFile& file);

}  // namespace wavelens::binary
