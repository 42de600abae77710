#include "binary/unit_frames.hpp"

#include <unordered_map>

#include "binary/die.hpp"
#include "binary/die_names.hpp"
#include "binary/line_table.hpp"

namespace wavelens::binary {
namespace {

// Finds for each address the function that holds it, and the calls inlined there.
class ScopeFinder {
 public:
  ScopeFinder(Addresses addresses, uint64_t lowest_code_address)
      : addresses_(addresses), lowest_code_address_(lowest_code_address), chains_(addresses.size()) {}

  void search(Dwarf_Die unit) {
    // Types and the insides of functions are most of a unit, and seldom hold a function's code.
    search_scope(unit, false, 0);
    const auto is_missing = [](const std::vector<Dwarf_Die>& chain) { return chain.empty(); };
    if (std::any_of(chains_.begin(), chains_.end(), is_missing)) search_scope(unit, true, 0);
  }

  const std::vector<Dwarf_Die>& chain(size_t index) const { return chains_[index]; }

  uint64_t copy_address(Dwarf_Die declaration) const {
    const auto found = copies_.find(declaration.addr);
    return found == copies_.end() ? 0 : found->second;
  }

 private:
  void search_scope(Dwarf_Die scope, bool everywhere, int depth) {
    if (depth >= kMaxDieDepth) return;
    for_each_child(scope, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_subprogram) search_function(child);
      if (everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module)
        search_scope(child, everywhere, depth + 1);
    });
  }

  void search_function(Dwarf_Die function) {
    if (dwarf_hasattr(&function, DW_AT_low_pc) == 0 && dwarf_hasattr(&function, DW_AT_ranges) == 0) return;
    uint64_t entry = 0;
    bool is_hit = false;
    for_each_range(function, lowest_code_address_, [&](Range range) {
      if (entry == 0) entry = range.start;
      for_each_in(addresses_, range, [&](size_t i) {
        if (!chains_[i].empty()) return;
        chains_[i] = {function};
        is_hit = true;
      });
    });
    if (entry != 0) copies_.try_emplace(declaration_of(function).addr, entry);
    if (is_hit) search_calls(function, function, 0, 0);
  }

  // `caller` is the function or inlined call that `scope` is or lies in, and `level` is its place in a chain.
  void search_calls(Dwarf_Die scope, Dwarf_Die caller, size_t level, int depth) {
    if (depth >= kMaxDieDepth) return;
    for_each_child(scope, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
        search_calls(child, caller, level, depth + 1);
      } else if (tag == DW_TAG_inlined_subroutine && extend_chains(child, caller, level)) {
        search_calls(child, child, level + 1, depth + 1);
      }
    });
  }

  bool extend_chains(Dwarf_Die call, Dwarf_Die caller, size_t level) {
    bool is_hit = false;
    for_each_range(call, lowest_code_address_, [&](Range range) {
      for_each_in(addresses_, range, [&](size_t i) {
        std::vector<Dwarf_Die>& chain = chains_[i];
        if (chain.size() <= level || chain[level].addr != caller.addr) return;
        chain.resize(level + 1);
        chain.push_back(call);
        is_hit = true;
      });
    });
    return is_hit;
  }

  Addresses addresses_;
  uint64_t lowest_code_address_;
  std::vector<std::vector<Dwarf_Die>> chains_;
  std::unordered_map<const void*, uint64_t> copies_;  // by declaration
};

// Turns entries and line-table files into the rows of a UnitFrames.
class FrameBuilder {
 public:
  FrameBuilder(const ScopeFinder& scopes, const LineTable& lines, UnitFrames& result)
      : scopes_(scopes), lines_(lines), result_(result) {}

  std::vector<DwarfFrame> frames(const std::vector<Dwarf_Die>& chain, SourceLine innermost) {
    std::vector<DwarfFrame> rows(std::max<size_t>(chain.size(), 1));
    for (size_t i = 0; i < rows.size(); ++i) {
      const SourceLine place = i + 1 < chain.size() ? call_site(chain[i + 1]) : innermost;
      rows[i] = {i < chain.size() ? function_id(chain[i]) : 0, file_id(place.file), place.line};
    }
    return rows;
  }

 private:
  static SourceLine call_site(Dwarf_Die call) {
    return {number_attribute(call, DW_AT_call_file).value_or(SourceLine::kNoFile),
            static_cast<uint32_t>(number_attribute(call, DW_AT_call_line).value_or(0))};
  }

  uint32_t file_id(uint64_t file) {
    const auto [entry, is_new] = file_ids_.try_emplace(file, result_.files.size());
    if (is_new) result_.files.push_back(lines_.path(file));
    return entry->second;
  }

  uint32_t function_id(Dwarf_Die instance) {
    const Dwarf_Die declaration = declaration_of(instance);
    const auto [entry, is_new] = function_ids_.try_emplace(declaration.addr, result_.functions.size());
    if (!is_new) return entry->second;
    std::string symbol(text_attribute(instance, DW_AT_linkage_name));
    if (symbol.empty()) symbol = text_attribute(instance, DW_AT_MIPS_linkage_name);
    // A mangled name says all. Any other is one of the function's aliases at best.
    if (is_mangled(symbol)) {
      result_.functions.push_back({.symbol = std::move(symbol)});
    } else {
      std::string name = names_.function(declaration, result_.language);
      result_.functions.push_back({name.empty() ? std::move(symbol) : std::move(name),
                                   std::string(text_attribute(instance, DW_AT_name)),
                                   scopes_.copy_address(declaration)});
    }
    return entry->second;
  }

  const ScopeFinder& scopes_;
  const LineTable& lines_;
  UnitFrames& result_;
  DieNames names_;
  std::unordered_map<uint64_t, uint32_t> file_ids_;
  std::unordered_map<const void*, uint32_t> function_ids_;
};

// A split unit keeps its lines in the binary, and its entries in a .dwo file that may be gone.
Dwarf_Die entries_of(Dwarf_Die unit) {
  uint8_t type = 0;
  Dwarf_Die split{};
  const bool is_known =
      dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) == 0;
  return is_known && type == DW_UT_skeleton && split.addr != nullptr ? split : unit;
}

}  // namespace

void read_unit_frames(const ElfFile& file, Dwarf_Die unit, uint64_t lowest_code_address, UnitFrames& result) {
  const Dwarf_Die entries = entries_of(unit);
  result.is_split = entries.addr != unit.addr;
  if (!result.is_split)
    result.missing_file =
        text_attribute(unit, has_attribute(unit, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
  result.language = language_of(entries);
  ScopeFinder scopes(result.addresses, lowest_code_address);
  scopes.search(entries);

  const LineTable table(file, number_attribute(unit, DW_AT_stmt_list).value_or(UINT64_MAX),
                        text_attribute(unit, DW_AT_comp_dir));
  const std::vector<SourceLine> lines = table.lines_at(result.addresses, lowest_code_address);
  FrameBuilder builder(scopes, table, result);
  for (size_t i = 0; i < lines.size(); ++i)
    result.frames.push_back(builder.frames(scopes.chain(i), lines[i]));
}

}  // namespace wavelens::binary
