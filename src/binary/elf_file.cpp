#include "binary/elf_file.hpp"

namespace wavelens::binary {

std::unique_ptr<ElfFile> ElfFile::open(Fd file) {
  elf_version(EV_CURRENT);
  Elf* elf = file ? elf_begin(file.get(), ELF_C_READ_MMAP, nullptr) : nullptr;
  if (elf_kind(elf) == ELF_K_ELF) return std::unique_ptr<ElfFile>(new ElfFile(std::move(file), elf));
  elf_end(elf);
  return nullptr;
}

ElfFile::ElfFile(Fd file, Elf* elf) : file_(std::move(file)), elf_(elf) {
  size_t size = 0;
  if (const char* start = elf_rawfile(elf_, &size)) bytes_ = {start, size};
  gelf_getehdr(elf_, &header_);
  GElf_Phdr row;
  for (int i = 0; gelf_getphdr(elf_, i, &row) != nullptr; ++i) segments_.push_back(row);
  read_sections();
}

ElfFile::~ElfFile() {
  elf_end(elf_);
}

void ElfFile::read_sections() {
  GElf_Shdr row;
  for (size_t i = 0; gelf_getshdr(elf_getscn(elf_, i), &row) != nullptr; ++i) {
    sections_.push_back({{}, row, row.sh_type == SHT_NOBITS ? "" : slice(row.sh_offset, row.sh_size)});
  }
  // In an image rebuilt from memory, the header points at whatever now lies where the table was.
  size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0 || names >= sections_.size() ||
      sections_[names].header.sh_type != SHT_STRTAB) {
    sections_.clear();
  }
  for (Section& each : sections_) each.name = string_at(sections_[names].bytes, each.header.sh_name);
}

std::string_view ElfFile::slice(uint64_t offset, uint64_t size) const {
  return offset < bytes_.size() ? bytes_.substr(offset, size) : std::string_view();
}

const Section* ElfFile::section(std::string_view name) const {
  for (const Section& each : sections_) {
    if (each.name == name) return &each;
  }
  return nullptr;
}

std::string_view ElfFile::section_bytes(std::string_view name) const {
  const Section* found = section(name);
  return found == nullptr ? std::string_view() : found->bytes;
}

const GElf_Phdr* ElfFile::segment(uint32_t type) const {
  for (const GElf_Phdr& each : segments_) {
    if (each.p_type == type) return &each;
  }
  return nullptr;
}

std::string_view ElfFile::bytes_from(uint64_t address) const {
  for (const GElf_Phdr& each : segments_) {
    if (each.p_type != PT_LOAD || !Range{each.p_vaddr, each.p_filesz}.contains(address)) continue;
    const uint64_t skipped = address - each.p_vaddr;
    return slice(each.p_offset + skipped, each.p_filesz - skipped);
  }
  return {};
}

uint64_t ElfFile::lowest_code_address() const {
  uint64_t lowest = UINT64_MAX;
  for (const Section& each : sections_) {
    if (each.is_code() && each.header.sh_size != 0) lowest = std::min(lowest, each.header.sh_addr);
  }
  return lowest == UINT64_MAX ? 1 : lowest;
}

Elf_Data* ElfFile::table(std::string_view part, Elf_Type type) const {
  if (part.empty()) return nullptr;
  return elf_getdata_rawchunk(elf_, part.data() - bytes_.data(), part.size(), type);
}

}  // namespace wavelens::binary
