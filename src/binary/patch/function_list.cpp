#include "binary/patch/function_list.hpp"

#include <fmt/core.h>

#include <optional>

#include "binary/debug_info.hpp"
#include "binary/function_finder.hpp"
#include "binary/module_id.hpp"
#include "binary/plt.hpp"
#include "binary/unpacked_image.hpp"
#include "binary/unwind_entries.hpp"

namespace wavelens::binary {
namespace {

// DebugInfo would unpack the DWARF as well, which takes far longer than all the rest.
std::unique_ptr<ElfFile> open_by_build_id(const DebugSearch& search) {
  for (const std::string& path : search.paths()) {
    Fd file = open_regular_file(path);
    if (file && build_id(file.get()) == search.build_id) return ElfFile::open(std::move(file));
  }
  return nullptr;
}

// A binary's symbols from wherever they are kept.
struct AllSymbols {
  AllSymbols(const ElfFile& binary, const std::string& path, bool wants_dwarf)
      : search(debug_search_for(binary, path)) {
    tables.add_dynamic(binary);
    const bool is_stripped = !tables.add_static(binary);
    if (wants_dwarf || (is_stripped && search.build_id.empty())) {
      id = module_id(binary.fd());
      debug.emplace(binary, search, id, effort, pager);
      if (debug->separate_file() != nullptr) tables.add_static(*debug->separate_file());
    } else if (is_stripped) {
      other = open_by_build_id(search);
    }
    if (is_stripped && !other) other = unpack_mini_debug_info(binary);
    if (other) tables.add_static(*other);
  }

  DebugSearch search;
  std::string id;
  Effort effort;
  Pager pager{false};
  std::optional<DebugInfo> debug;
  std::unique_ptr<ElfFile> other;
  SymbolTables tables{pager};
};

void add_files(std::vector<ListedFunction>& functions, const ElfFile& binary, AllSymbols& symbols) {
  if (symbols.debug->dwarf().main == nullptr) return;
  std::vector<uint64_t> starts;
  starts.reserve(functions.size());
  for (const ListedFunction& function : functions) starts.push_back(function.range.start);
  for (const UnitFrames& unit : read_dwarf_frames(
           symbols.debug->dwarf(), starts, binary.lowest_code_address(), symbols.effort, symbols.pager)) {
    for (size_t i = 0; i < unit.addresses.size(); ++i)
      functions[first_from(starts, unit.addresses[i])].file = unit.files[unit.frames[i][0].file];
  }
}

// Where the brackets begin that end just before `end`.
size_t start_of_brackets(std::string_view name, size_t end, char opening) {
  const char closing = name[end - 1];
  for (size_t depth = 0, i = end; i-- > 0;) {
    depth += name[i] == closing ? 1 : 0;
    if (name[i] == opening && --depth == 0) return i;
  }
  return end;
}

}  // namespace

std::vector<ListedFunction> list_functions(const ElfFile& binary, const std::string& path, bool wants_files) {
  constexpr uint64_t kPltHeadBytes = 16;
  const PltReader plt(binary);
  AllSymbols symbols(binary, path, wants_files);
  const std::vector<Range> entries = all_unwind_entries(binary);
  std::vector<uint64_t> starts = symbols.tables.starts();
  for (const Range& entry : entries) starts.push_back(entry.start);
  sort_and_deduplicate(starts);
  const std::vector<FoundFunction> found = find_functions(binary, symbols.tables, starts, symbols.pager);
  const std::vector<SymbolMatch> matches = symbols.tables.match(starts);
  const Language language = language_of_sources(symbols.tables.file_names());

  std::vector<ListedFunction> functions;
  for (size_t i = 0; i < starts.size(); ++i) {
    const auto entry = std::ranges::lower_bound(entries, starts[i], {}, &Range::start);
    const bool has_entry = entry != entries.end() && entry->start == starts[i];
    const Symbol& own = matches[i].preceding;
    const std::string_view symbol = own && own.range.start == starts[i] ? own.name() : "";
    const bool is_whole_plt =
        has_entry && symbol.empty() && entry->size > kPltHeadBytes && plt.stub_at(starts[i] + kPltHeadBytes);
    if (found[i].is_plt_stub || is_whole_plt || binary.bytes_from(starts[i]).empty()) continue;
    functions.push_back({.range = has_entry ? *entry : own.range,
                         .name = found[i].symbol.empty() ? fmt::format("{}+{:#x}", base_name(path), starts[i])
                                                         : function_name(found[i].symbol, language),
                         .has_symbol = !symbol.empty(),
                         .has_unwind_entry = has_entry,
                         .is_cold_part = symbol.find(".cold") != symbol.npos ||
                                         (symbol.empty() && found[i].range.start != starts[i]),
                         .is_outlined = symbol.find(".part.") != symbol.npos});
  }
  if (wants_files) add_files(functions, binary, symbols);
  return functions;
}

std::string bare_name(const std::string& name) {
  const size_t last = name.rfind(')');
  if (last == std::string::npos || name.find("::", last) != std::string::npos) return name;
  size_t end = start_of_brackets(name, last + 1, '(');
  if (end != 0 && name[end - 1] == ']') end = start_of_brackets(name, end, '[');  // an ABI tag
  if (end == 0 || name[end - 1] != '>' || name.rfind("operator", end) != std::string::npos)
    return name.substr(0, end);
  // A template's name comes after the type of its result.
  end = start_of_brackets(name, end, '<');
  size_t start = end;
  while (start != 0 && name[start - 1] != ' ') {
    const char before = name[start - 1];
    const size_t skipped = before == '>'   ? start_of_brackets(name, start, '<')
                           : before == ')' ? start_of_brackets(name, start, '(')
                                           : start;
    start = std::min(skipped, start - 1);
  }
  return name.substr(start, end - start);
}

}  // namespace wavelens::binary
