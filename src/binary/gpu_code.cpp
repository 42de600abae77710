#include "binary/gpu_code.hpp"

namespace wavelens::binary {

std::map<std::string, uint64_t, std::less<>> function_addresses(const ElfFile& code_object) {
  std::map<std::string, uint64_t, std::less<>> addresses;
  const std::vector<Section>& sections = code_object.sections();
  const Section* table = code_object.section(".symtab");
  if (table == nullptr) table = code_object.section(".dynsym");
  if (table == nullptr || table->header.sh_link >= sections.size()) return addresses;
  const std::string_view names = sections[table->header.sh_link].bytes;
  Elf_Data* symbols = code_object.table(table->bytes, ELF_T_SYM);
  GElf_Sym symbol{};
  for (int i = 0; gelf_getsym(symbols, i, &symbol) != nullptr; ++i) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_name >= names.size()) continue;
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= sections.size()) continue;
    const GElf_Shdr& section = sections[symbol.st_shndx].header;
    const bool is_cubin = code_object.header().e_machine == EM_CUDA;
    const std::string_view name = names.substr(symbol.st_name);
    addresses.emplace(name.substr(0, name.find('\0')),
                      symbol.st_value + (is_cubin ? section.sh_offset - section.sh_addr : 0));
  }
  return addresses;
}

}  // namespace wavelens::binary
