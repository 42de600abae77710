#include "binary/gpu_code.hpp"

namespace wavelens::binary {

std::vector<GpuFunction> gpu_functions(const ElfFile& code_object) {
  std::vector<GpuFunction> functions;
  const std::vector<Section>& sections = code_object.sections();
  const Section* table = code_object.section(".symtab");
  if (table == nullptr) table = code_object.section(".dynsym");
  if (table == nullptr || table->header.sh_link >= sections.size()) return functions;
  const bool is_cubin = code_object.header().e_machine == EM_CUDA;
  Elf_Data* symbols = code_object.table(table->bytes, ELF_T_SYM);
  GElf_Sym symbol{};
  for (int i = 0; gelf_getsym(symbols, i, &symbol) != nullptr; ++i) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= sections.size()) continue;
    const GElf_Shdr& section = sections[symbol.st_shndx].header;
    functions.push_back(
        {string_at(sections[table->header.sh_link].bytes, symbol.st_name),
         {symbol.st_value + (is_cubin ? section.sh_offset - section.sh_addr : 0), symbol.st_size},
         i});
  }
  std::ranges::sort(functions, {},
                    [](const GpuFunction& each) { return std::pair(each.range.start, ~each.range.size); });
  return functions;
}

std::map<std::string, uint64_t, std::less<>> function_addresses(const ElfFile& code_object) {
  std::map<std::string, uint64_t, std::less<>> addresses;
  for (const GpuFunction& each : gpu_functions(code_object)) addresses.emplace(each.name, each.range.start);
  return addresses;
}

}  // namespace wavelens::binary
