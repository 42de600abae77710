#include "probes/level_zero/loaded_functions.hpp"

#include <elf.h>

namespace wavelens::level_zero {
namespace {

std::string_view part_of(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size()) return {};
  return {bytes.data() + offset, std::min<uint64_t>(size, bytes.size() - offset)};
}

// Zeros if it is not all there.
template <class Entry>
Entry entry_of(std::string_view table, uint64_t index) {
  Entry entry{};
  if (index < table.size() / sizeof entry)
    std::memcpy(&entry, table.data() + index * sizeof entry, sizeof entry);
  return entry;
}

}  // namespace

bool LoadedFunctions::add(uint64_t code, std::string_view elf) {
  const auto header = entry_of<Elf64_Ehdr>(elf, 0);
  if (!elf.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) return false;
  const std::string_view sections = part_of(elf, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  bool has_any = false;
  for (uint64_t index = 0; index < header.e_shnum; ++index) {
    const auto table = entry_of<Elf64_Shdr>(sections, index);
    if (table.sh_type != SHT_SYMTAB) continue;
    const auto texts = entry_of<Elf64_Shdr>(sections, table.sh_link);
    const std::string_view symbols = part_of(elf, table.sh_offset, table.sh_size);
    for (uint64_t number = 0; number < symbols.size() / sizeof(Elf64_Sym); ++number) {
      const auto symbol = entry_of<Elf64_Sym>(symbols, number);
      std::string_view name =
          part_of(part_of(elf, texts.sh_offset, texts.sh_size), symbol.st_name, UINT64_MAX);
      name = part_of(name, 0, name.find('\0'));
      // Each kernel has an `_entry` inside it.
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0 || name == "_entry") continue;
      add({static_cast<uint32_t>(symbol.st_value), static_cast<uint32_t>(symbol.st_size), names_.keep(name),
           code});
      has_any = true;
    }
  }
  return has_any;
}

void LoadedFunctions::add(const Function& function) {
  const auto end_of = [](const Function& each) { return uint64_t{each.start} + each.size; };
  Function* first = std::partition_point(functions_.begin(), functions_.end(), [&](const Function& each) {
    return end_of(each) <= function.start;
  });
  Function* last = std::partition_point(first, functions_.end(),
                                        [&](const Function& each) { return each.start < end_of(function); });
  const auto index = static_cast<size_t>(first - functions_.begin());
  functions_.erase(first, last);
  functions_.insert(index, function);
}

const LoadedFunctions::Function* LoadedFunctions::find(uint32_t address) const {
  const Function* after = std::partition_point(functions_.begin(), functions_.end(),
                                               [&](const Function& each) { return each.start <= address; });
  return after != functions_.begin() && address - after[-1].start < after[-1].size ? after - 1 : nullptr;
}

}  // namespace wavelens::level_zero
