#include "binary/unwind_entries.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <unordered_map>

namespace wavelens::binary {
namespace {

constexpr uint64_t kEntriesPerCheck = 1 << 15;

// Reads a pointer in one of the DW_EH_PE encodings. `place` is its own address.
uint64_t take_pointer(ByteReader& in, uint8_t encoding, uint64_t place, uint64_t address_size) {
  const uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? place : 0;
  switch (encoding & 0x0F) {
    case DW_EH_PE_uleb128:
      return base + in.uleb();
    case DW_EH_PE_sleb128:
      return base + in.sleb();
    case DW_EH_PE_udata2:
      return base + in.fixed(2);
    case DW_EH_PE_sdata2:
      return base + static_cast<int16_t>(in.fixed(2));
    case DW_EH_PE_udata4:
      return base + in.fixed(4);
    case DW_EH_PE_sdata4:
      return base + static_cast<int32_t>(in.fixed(4));
    case DW_EH_PE_absptr:
      return base + in.fixed(address_size);
    default:
      return base + in.fixed(8);
  }
}

std::string_view text_of(const uint8_t* start, size_t size) {
  return {reinterpret_cast<const char*>(start), size};
}

uint8_t address_encoding(const ElfFile& file, const Dwarf_CIE& common) {
  ByteReader in = file.reader(text_of(common.augmentation_data, common.augmentation_data_size));
  for (const char letter : std::string_view(common.augmentation)) {
    if (letter == 'R') return in.byte();
    if (letter == 'L') in.byte();
    if (letter == 'P') take_pointer(in, in.byte(), 0, file.address_size());
  }
  return DW_EH_PE_absptr;
}

// Without a section table only the start is known, and the entries end at their terminator.
Range eh_frame_range(const ElfFile& file) {
  if (const Section* section = file.section(".eh_frame")) return section->range();
  const GElf_Phdr* index = file.segment(PT_GNU_EH_FRAME);
  if (index == nullptr) return {};
  ByteReader in = file.reader(file.bytes_from(index->p_vaddr));
  const std::string_view header = in.take(4);
  if (in.failed()) return {};
  return {take_pointer(in, header[1], index->p_vaddr + 4, file.address_size()), UINT64_MAX};
}

void for_each_entry(const ElfFile& file, auto&& visit) {
  const Range frames = eh_frame_range(file);
  const std::string_view bytes = file.bytes_from(frames.start).substr(0, frames.size);
  Elf_Data* table = file.table(bytes, ELF_T_BYTE);
  if (table == nullptr) return;
  std::unordered_map<Dwarf_Off, uint8_t> encodings;
  Dwarf_CFI_Entry entry;
  Dwarf_Off next = 0;
  for (Dwarf_Off at = 0;
       dwarf_next_cfi(file.header().e_ident, table, true, at, &next, &entry) == 0 && next > at; at = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      encodings[at] = address_encoding(file, entry.cie);
    } else if (const auto common = encodings.find(entry.fde.CIE_pointer); common != encodings.end()) {
      ByteReader in = file.reader(text_of(entry.fde.start, entry.fde.end - entry.fde.start));
      const uint64_t place = frames.start + (entry.fde.start - static_cast<const uint8_t*>(table->d_buf));
      const uint64_t start = take_pointer(in, common->second, place, file.address_size());
      const uint64_t size = take_pointer(in, common->second, 0, file.address_size());
      if (!in.failed() && size != 0) visit(Range{start, size});
    }
  }
}

}  // namespace

std::vector<Range> preceding_unwind_entries(const ElfFile& file, Addresses addresses, Pager& pager) {
  std::vector<Range> entries(addresses.size());
  if (addresses.empty()) return entries;
  uint64_t count = 0;
  for_each_entry(file, [&](Range entry) {
    if (++count % kEntriesPerCheck == 0) pager.check();
    const size_t i = first_from(addresses, entry.start);
    if (i < entries.size() && entry.start >= entries[i].start) entries[i] = entry;
  });
  for (size_t i = 1; i < entries.size(); ++i) {
    if (entries[i].size == 0) entries[i] = entries[i - 1];
  }
  return entries;
}

std::vector<Range> all_unwind_entries(const ElfFile& file) {
  std::vector<Range> entries;
  for_each_entry(file, [&](Range entry) { entries.push_back(entry); });
  std::ranges::sort(entries, {}, &Range::start);
  return entries;
}

}  // namespace wavelens::binary
