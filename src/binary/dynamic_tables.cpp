#include "binary/dynamic_tables.hpp"

#include <map>

namespace wavelens::binary {
namespace {

using Tags = std::map<int64_t, uint64_t>;

Tags read_tags(const ElfFile& file) {
  Tags tags;
  const GElf_Phdr* segment = file.segment(PT_DYNAMIC);
  if (segment == nullptr) return tags;
  Elf_Data* table = file.table(file.bytes_from(segment->p_vaddr).substr(0, segment->p_filesz), ELF_T_DYN);
  GElf_Dyn row;
  for (int i = 0; gelf_getdyn(table, i, &row) != nullptr && row.d_tag != DT_NULL; ++i) {
    tags[row.d_tag] = row.d_un.d_val;
  }
  return tags;
}

// A symbol table starts with an empty symbol, and a string table starts and ends with exactly one NUL.
bool tables_fit(const ElfFile& file, Tags& tags, uint64_t bias) {
  const std::string_view first_symbol = file.bytes_from(tags[DT_SYMTAB] - bias).substr(0, 16);
  const std::string_view strings = file.bytes_from(tags[DT_STRTAB] - bias);
  const uint64_t size = tags[DT_STRSZ];
  return first_symbol.size() == 16 && first_symbol.find_first_not_of('\0') == std::string_view::npos &&
         size > 2 && size <= strings.size() && strings[0] == '\0' && strings[1] != '\0' &&
         strings[size - 2] != '\0' && strings[size - 1] == '\0';
}

// What the loader added to the pointers. It is a whole number of pages, so few values need trying.
uint64_t load_bias(const ElfFile& file, Tags& tags) {
  constexpr uint64_t kPage = 4096;
  const uint64_t symbols = tags[DT_SYMTAB];
  if (!file.bytes_from(symbols).empty()) return 0;
  for (const GElf_Phdr& segment : file.segments()) {
    if (segment.p_type != PT_LOAD) continue;
    const uint64_t size = std::min<uint64_t>(segment.p_filesz, file.bytes().size());
    for (uint64_t offset = (symbols - segment.p_vaddr) % kPage; offset < size; offset += kPage) {
      const uint64_t bias = symbols - (segment.p_vaddr + offset);
      if (tables_fit(file, tags, bias)) return bias;
    }
  }
  return 0;
}

uint64_t count_by_hash(ByteReader table) {
  table.take(4);
  return table.fixed(4);
}

// The table stores no count: the last symbol ends the chain that starts latest.
uint64_t count_by_gnu_hash(ByteReader table, uint64_t address_size) {
  const uint64_t buckets = table.fixed(4);
  const uint64_t first_hashed = table.fixed(4);
  const uint64_t filter_words = table.fixed(4);
  table.take(4 + filter_words * address_size);
  uint64_t last = 0;
  for (uint64_t i = 0; i < buckets && !table.failed(); ++i) last = std::max(last, table.fixed(4));
  if (last < first_hashed) return first_hashed;
  table.take((last - first_hashed) * 4);
  while ((table.fixed(4) & 1) == 0 && !table.failed()) ++last;
  return table.failed() ? 0 : last + 1;
}

}  // namespace

DynamicTables dynamic_tables(const ElfFile& file) {
  Tags tags = read_tags(file);
  const uint64_t bias = load_bias(file, tags);
  const auto pointed_at = [&](int64_t tag) {
    const uint64_t pointer = tags[tag];
    return pointer == 0 ? std::string_view() : file.bytes_from(pointer >= bias ? pointer - bias : pointer);
  };
  const uint64_t count = tags[DT_HASH] != 0
                             ? count_by_hash(file.reader(pointed_at(DT_HASH)))
                             : count_by_gnu_hash(file.reader(pointed_at(DT_GNU_HASH)), file.address_size());
  const Section* section = file.section(".dynsym");
  return {
      .symbols = section != nullptr ? section->bytes
                                    : pointed_at(DT_SYMTAB).substr(
                                          0, count * gelf_fsize(file.elf(), ELF_T_SYM, 1, EV_CURRENT)),
      .strings = pointed_at(DT_STRTAB).substr(0, tags[DT_STRSZ]),
      .plt_relocations = pointed_at(DT_JMPREL).substr(0, tags[DT_PLTREL] == DT_RELA ? tags[DT_PLTRELSZ] : 0),
      .other_relocations = pointed_at(DT_RELA).substr(0, tags[DT_RELASZ]),
  };
}

}  // namespace wavelens::binary
