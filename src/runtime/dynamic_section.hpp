// The symbols and relocations of a loaded object, read without the loader. Asking it about a library whose
// constructors have not run would run them.
#pragma once

#include <elf.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace wavelens::runtime {

struct DynamicObject {
  uintptr_t bias = 0;
  const char* path = nullptr;
  std::span<const Elf64_Phdr> segments;

  const Elf64_Phdr* segment_at(uint32_t type, uintptr_t address) const {
    for (const Elf64_Phdr& segment : segments) {
      if (segment.p_type == type && address - bias - segment.p_vaddr < segment.p_memsz) return &segment;
    }
    return nullptr;
  }

  uintptr_t dynamic_value(int64_t tag) const {
    for (const Elf64_Phdr& segment : segments) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(bias + segment.p_vaddr);
           entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
      }
    }
    return 0;
  }

  // Null if there is none. The dynamic loader adds the bias only where the section is writable.
  template <class Entry>
  const Entry* dynamic_table(int64_t tag) const {
    const uintptr_t value = dynamic_value(tag);
    return reinterpret_cast<const Entry*>(value != 0 && value < bias ? value + bias : value);
  }

  // Calls visit(name, relocation) for each relocation that names a symbol.
  template <class Visit>
  void for_each_import(Visit visit) const {
    const auto* symbols = dynamic_table<Elf64_Sym>(DT_SYMTAB);
    const char* names = dynamic_table<char>(DT_STRTAB);
    const auto visit_table = [&](int64_t table, int64_t size, size_t unnamed) {
      const Elf64_Rela* relocations = dynamic_table<Elf64_Rela>(table);
      for (size_t i = unnamed, count = dynamic_value(size) / sizeof(Elf64_Rela); i < count; ++i) {
        if (const size_t symbol = ELF64_R_SYM(relocations[i].r_info))
          visit(names + symbols[symbol].st_name, relocations[i]);
      }
    };
    visit_table(DT_JMPREL, DT_PLTRELSZ, 0);
    visit_table(DT_RELA, DT_RELASZ, dynamic_value(DT_RELACOUNT));
  }

  // What the object itself exports under that name, or null.
  void* find(std::string_view name) const {
    const auto* symbols = dynamic_table<Elf64_Sym>(DT_SYMTAB);
    const char* names = dynamic_table<char>(DT_STRTAB);
    const auto is_it = [&](uint32_t index) {
      return symbols[index].st_shndx != SHN_UNDEF && names + symbols[index].st_name == name;
    };
    const auto* gnu = dynamic_table<uint32_t>(DT_GNU_HASH);
    const uint32_t index = gnu != nullptr ? search_gnu_table(gnu, name, is_it)
                                          : search_old_table(dynamic_table<uint32_t>(DT_HASH), name, is_it);
    return index == 0 ? nullptr : reinterpret_cast<void*>(bias + symbols[index].st_value);
  }

 private:
  // These return the index of a symbol, or 0.
  static uint32_t search_gnu_table(const uint32_t* table, std::string_view name, auto is_it) {
    const uint32_t bucket_count = table[0];
    const uint32_t first_symbol = table[1];
    const uint32_t* buckets = table + 4 + 2 * size_t{table[2]};  // after a filter of 64-bit words
    uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
    for (uint32_t index = bucket_count == 0 ? 0 : buckets[hash % bucket_count]; index != 0; ++index) {
      const uint32_t link = buckets[bucket_count + index - first_symbol];
      if ((link | 1) == (hash | 1) && is_it(index)) return index;
      if ((link & 1) != 0) break;
    }
    return 0;
  }

  static uint32_t search_old_table(const uint32_t* table, std::string_view name, auto is_it) {
    if (table == nullptr || table[0] == 0) return 0;
    uint32_t hash = 0;
    for (const char letter : name) {
      hash = (hash << 4) + static_cast<uint8_t>(letter);
      hash = (hash ^ (hash >> 24 & 0xF0)) & 0x0FFFFFFF;
    }
    uint32_t index = table[2 + hash % table[0]];
    while (index != 0 && !is_it(index)) index = table[2 + table[0] + index];
    return index;
  }
};

}  // namespace wavelens::runtime
