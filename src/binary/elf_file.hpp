#pragma once

#include <gelf.h>

#include <memory>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "binary/addresses.hpp"
#include "binary/byte_reader.hpp"

namespace wavelens::binary {

struct Section {
  std::string_view name;
  GElf_Shdr header{};
  std::string_view bytes;  // as stored; empty if they are not in the file

  Range range() const { return {header.sh_addr, header.sh_size}; }
  bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
};

// A mapped ELF file. Views of its bytes live as long as it does.
class ElfFile {
 public:
  // Null unless the descriptor is an ELF file.
  static std::unique_ptr<ElfFile> open(Fd file);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  int fd() const { return file_.get(); }
  Elf* elf() const { return elf_; }
  const GElf_Ehdr& header() const { return header_; }
  uint64_t address_size() const { return header_.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4; }
  std::string_view bytes() const { return bytes_; }
  ByteReader reader(std::string_view part) const { return {part, header_.e_ident[EI_DATA] == ELFDATA2MSB}; }

  // By index. Empty for an image that has no section table.
  const std::vector<Section>& sections() const { return sections_; }
  const Section* section(std::string_view name) const;
  std::string_view section_bytes(std::string_view name) const;

  const std::vector<GElf_Phdr>& segments() const { return segments_; }
  const GElf_Phdr* segment(uint32_t type) const;
  // What is loaded at a virtual address, up to the end of its segment.
  std::string_view bytes_from(uint64_t address) const;
  uint64_t lowest_code_address() const;

  // Part of this file as an array for the gelf_get functions, which all refuse a null one.
  Elf_Data* table(std::string_view part, Elf_Type type) const;

 private:
  ElfFile(Fd file, Elf* elf);
  std::string_view slice(uint64_t offset, uint64_t size) const;
  void read_sections();

  Fd file_;
  Elf* elf_;
  GElf_Ehdr header_{};
  std::string_view bytes_;
  std::vector<Section> sections_;
  std::vector<GElf_Phdr> segments_;
};

}  // namespace wavelens::binary
