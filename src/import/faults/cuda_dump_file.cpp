#include "import/faults/cuda_dump_file.hpp"

#include <elf.h>

#include <algorithm>
#include <tuple>

namespace wavelens::importers::cuda {
namespace {

template <class Struct>
Struct struct_at(std::string_view bytes, uint64_t offset) {
  Struct result{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&result), sizeof result, offset);
  return result;
}

auto key_of(const Section& section) {
  return std::tuple(section.part, section.parent, section.parent_row);
}

}  // namespace

bool is_dump(std::string_view head) {
  const auto header = struct_at<Elf64_Ehdr>(head, 0);
  return head.starts_with(ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_type == ET_CORE &&
         header.e_machine == EM_CUDA;
}

// libelf would refuse a file that is cut off, and a dump can have a million sections.
DumpFile::DumpFile(std::string_view bytes) {
  const auto header = struct_at<Elf64_Ehdr>(bytes, 0);
  const uint64_t stated =
      header.e_shnum != 0 ? header.e_shnum : struct_at<Elf64_Shdr>(bytes, header.e_shoff).sh_size;
  const bool has_table = header.e_shoff != 0 && header.e_shoff < bytes.size();
  const uint64_t count =
      has_table ? std::min(stated, (bytes.size() - header.e_shoff) / sizeof(Elf64_Shdr)) : 0;
  is_cut_off_ = count == 0 || count < stated;
  uint64_t unclaimed = bytes.size();
  for (uint64_t index = 1; index < count; ++index) {
    const auto row = struct_at<Elf64_Shdr>(bytes, header.e_shoff + index * sizeof(Elf64_Shdr));
    if (row.sh_type == SHT_NOBITS) continue;
    // Sections do not overlap, and ones that did could make a small file take any time to read.
    const std::string_view content =
        bytes.substr(std::min<uint64_t>(row.sh_offset, bytes.size()), std::min(row.sh_size, unclaimed));
    unclaimed -= content.size();
    is_cut_off_ |= content.size() < row.sh_size;
    sections_.push_back({static_cast<Part>(row.sh_type), row.sh_link, row.sh_info,
                         static_cast<uint32_t>(index), row.sh_addr, row.sh_entsize, content});
  }
  std::ranges::stable_sort(sections_, {}, key_of);
}

std::vector<Section> DumpFile::all(Part part) const {
  return {std::ranges::lower_bound(sections_, part, {}, &Section::part),
          std::ranges::upper_bound(sections_, part, {}, &Section::part)};
}

Section DumpFile::child(Part part, const Section& table, size_t row) const {
  const std::tuple key(part, table.index, static_cast<uint32_t>(row));
  const auto found = std::ranges::lower_bound(sections_, key, {}, key_of);
  return found != sections_.end() && key_of(*found) == key ? *found : Section();
}

}  // namespace wavelens::importers::cuda
