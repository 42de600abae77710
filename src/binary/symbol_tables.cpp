#include "binary/symbol_tables.hpp"

#include <tuple>

#include "binary/dynamic_tables.hpp"

namespace wavelens::binary {
namespace {

constexpr int kRowsPerCheck = 1 << 16;

// Lower is better. Binding comes first so that the choice is the same with only the dynamic symbols.
auto alias_rank(const Symbol& symbol) {
  const std::string_view name = symbol.name();
  return std::tuple(symbol.is_local, name.find_first_not_of('_'), name.size(), name);
}

// Assembly often leaves a function's type out. Labels and ARM's mapping symbols have none either.
bool is_function(const GElf_Sym& row, const Section* section, std::string_view strings) {
  if (row.st_shndx == SHN_UNDEF || row.st_name == 0 || row.st_name >= strings.size()) return false;
  const int type = GELF_ST_TYPE(row.st_info);
  if (type == STT_FUNC || type == STT_GNU_IFUNC) return true;
  if (type != STT_NOTYPE || section == nullptr || !section->is_code()) return false;
  return strings[row.st_name] != '$' && strings[row.st_name] != '.';
}

}  // namespace

std::string_view Symbol::name() const {
  const std::string_view text = string_at(strings_from_name, 0);
  return text.substr(0, text.find('@', 1));
}

void SymbolTables::add_dynamic(const ElfFile& file) {
  const DynamicTables dynamic = dynamic_tables(file);
  tables_.push_back({&file, file.table(dynamic.symbols, ELF_T_SYM), dynamic.strings, false});
}

bool SymbolTables::add_static(const ElfFile& file) {
  const std::vector<Section>& sections = file.sections();
  for (const Section& section : sections) {
    if (section.header.sh_type != SHT_SYMTAB || section.header.sh_link >= sections.size()) continue;
    const bool has_locals = section.header.sh_info > 1;
    tables_.push_back(
        {&file, file.table(section.bytes, ELF_T_SYM), sections[section.header.sh_link].bytes, has_locals});
    return true;
  }
  return false;
}

void SymbolTables::for_each_function(auto&& visit) const {
  for (const Table& table : tables_) {
    const std::vector<Section>& sections = table.file->sections();
    GElf_Sym row;
    for (int i = 0; gelf_getsym(table.rows, i, &row) != nullptr; ++i) {
      if (i % kRowsPerCheck == 0) pager_.check();
      const Section* section = row.st_shndx < sections.size() ? &sections[row.st_shndx] : nullptr;
      if (!is_function(row, section, table.strings)) continue;
      const bool has_limit = table.has_locals && section != nullptr;
      visit(Symbol{.range = {row.st_value, row.st_size},
                   .strings_from_name = table.strings.substr(row.st_name),
                   .is_local = GELF_ST_BIND(row.st_info) == STB_LOCAL,
                   .limit = has_limit ? section->header.sh_addr + section->header.sh_size : 0});
    }
  }
}

void SymbolTables::keep_better(Symbol& kept, const Symbol& other) const {
  if (!kept || other.range.start > kept.range.start) {
    kept = other;
  } else if (other && other.range.start == kept.range.start) {
    pager_.step();
    const uint64_t size = std::max(kept.range.size, other.range.size);
    const uint64_t limit = std::max(kept.limit, other.limit);
    if (alias_rank(other) < alias_rank(kept)) kept = other;
    kept.range.size = size;
    kept.limit = limit;
  }
}

std::vector<SymbolMatch> SymbolTables::match(Addresses addresses) const {
  std::vector<SymbolMatch> matches(addresses.size());
  if (addresses.empty()) return matches;
  for_each_function([&](const Symbol& symbol) {
    size_t i = first_from(addresses, symbol.range.start);
    if (i < addresses.size()) keep_better(matches[i].preceding, symbol);
    for (; i < addresses.size() && symbol.range.contains(addresses[i]); ++i)
      keep_better(matches[i].covering, symbol);
  });
  for (size_t i = 1; i < matches.size(); ++i) {
    if (!matches[i].preceding) matches[i].preceding = matches[i - 1].preceding;
  }
  return matches;
}

std::vector<uint64_t> SymbolTables::starts() const {
  std::vector<uint64_t> starts;
  for_each_function([&](const Symbol& symbol) { starts.push_back(symbol.range.start); });
  return starts;
}

void SymbolTables::find_starts(std::unordered_map<std::string_view, uint64_t>& starts) const {
  if (starts.empty()) return;
  constexpr uint64_t kAmbiguous = UINT64_MAX;
  for_each_function([&](const Symbol& symbol) {
    pager_.step();
    const auto found = starts.find(symbol.name());
    if (found == starts.end()) return;
    found->second =
        found->second == 0 || found->second == symbol.range.start ? symbol.range.start : kAmbiguous;
  });
  std::erase_if(starts, [](const auto& entry) { return entry.second == 0 || entry.second == kAmbiguous; });
}

std::vector<std::string_view> SymbolTables::file_names() const {
  std::vector<std::string_view> names;
  for (const Table& table : tables_) {
    GElf_Sym row;
    for (int i = 0; gelf_getsym(table.rows, i, &row) != nullptr && GELF_ST_BIND(row.st_info) == STB_LOCAL;
         ++i) {
      if (GELF_ST_TYPE(row.st_info) != STT_FILE) continue;
      pager_.step();
      names.push_back(string_at(table.strings, row.st_name));
    }
  }
  return names;
}

}  // namespace wavelens::binary
