// The source and machine code that a recording keeps. Both are rationed by the number of samples, so that
// they never outweigh the samples themselves, above a floor that holds a small program whole.
#pragma once

#include <cstdint>

#include "binary/elf_file.hpp"
#include "format/names.hpp"
#include "record/seal/hits.hpp"
#include "record/seal/names_file.hpp"

namespace wavelens::record {

struct HotChoice {
  const ModuleHits& hits;
  const NamesFile& stored;
  uint64_t samples_in_all_modules = 0;
};

// Of the functions just found and those stored, ascending. Code that is stored already is chosen only if it
// `is_named_anew`.
std::vector<binary::Range> choose_hot_code(const HotChoice& choice, const std::vector<binary::Range>& found,
                                           bool is_named_anew);
// `names` are those just found, by ascending address. What is stored already is not added again.
void add_hot_source(const HotChoice& choice, const binary::ElfFile& binary, format::Names& names);
// For a module that is a Python file.
void add_hot_python(const HotChoice& choice, format::Names& names);

}  // namespace wavelens::record
