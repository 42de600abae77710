#include "binary/cubin.hpp"

#include "binary/code/gpu_disassembly.hpp"
#include "binary/function_name.hpp"
#include "binary/gpu_code.hpp"
#include "binary/line_table.hpp"
#include "binary/string_table.hpp"

namespace wavelens::binary {
namespace {

using format::AddressFrame;

// Each kernel holds its own copies of the functions that it calls, named as in "$kernel$function".
class Functions {
 public:
  explicit Functions(const ElfFile& cubin) : all_(gpu_functions(cubin)) {
    for (const GpuFunction& each : all_) {
      if (each.range.size != 0 && (outer_.empty() || !outer_.back().range.contains(each.range.start)))
        outer_.push_back(each);
    }
  }

  const std::vector<GpuFunction>& all() const { return all_; }
  const GpuFunction* outermost_at(uint64_t address) const { return last_at(outer_, address); }
  const GpuFunction* subroutine_at(uint64_t address) const {
    const GpuFunction* inner = last_at(all_, address);
    const GpuFunction* outer = outermost_at(address);
    return inner != nullptr && outer != nullptr && inner->range.start != outer->range.start ? inner : nullptr;
  }

 private:
  static const GpuFunction* last_at(const std::vector<GpuFunction>& some, uint64_t address) {
    const auto after =
        std::ranges::upper_bound(some, address, {}, [](const GpuFunction& each) { return each.range.start; });
    return after != some.begin() && std::prev(after)->range.contains(address) ? &*std::prev(after) : nullptr;
  }

  std::vector<GpuFunction> all_;
  std::vector<GpuFunction> outer_;
};

// What to add to the address that stands at each offset of .debug_line.
std::map<uint64_t, uint64_t> line_relocations(const ElfFile& cubin, const Functions& functions) {
  std::map<uint64_t, uint64_t> starts;
  for (const GpuFunction& each : functions.all()) starts[each.index] = each.range.start;
  std::map<uint64_t, uint64_t> relocations;
  for (const bool has_addends : {true, false}) {
    ByteReader in = cubin.reader(cubin.section_bytes(has_addends ? ".rela.debug_line" : ".rel.debug_line"));
    while (!in.at_end()) {
      const uint64_t offset = in.fixed(8);
      const auto start = starts.find(GELF_R_SYM(in.fixed(8)));
      const uint64_t addend = has_addends ? in.fixed(8) : 0;
      if (start != starts.end()) relocations[offset] = start->second + addend;
    }
  }
  return relocations;
}

// In an image from a core dump the line table has addresses on the device, and so have the sections.
std::optional<uint64_t> shift_from_device(const ElfFile& cubin, const LineTable::Sequence& sequence) {
  if (sequence.rows.empty() || sequence.rows[0].address <= UINT32_MAX) return std::nullopt;
  for (const Section& section : cubin.sections()) {
    if (section.is_code() && section.range().contains(sequence.rows[0].address))
      return section.header.sh_offset - section.header.sh_addr;
  }
  return std::nullopt;
}

class Namer {
 public:
  Namer(const Functions& functions, Addresses addresses, format::Names& names)
      : functions_(functions),
        addresses_(addresses),
        chains_(addresses.size()),
        names_(names),
        strings_(names.strings) {}

  void read_lines(const ElfFile& cubin) {
    const std::string_view section = cubin.section_bytes(".debug_line");
    const std::map<uint64_t, uint64_t> relocations = line_relocations(cubin, functions_);
    uint64_t offset_size = 0;
    for (ByteReader tables = cubin.reader(section); !tables.at_end(); tables.unit(offset_size)) {
      const LineTable table(cubin, section.size() - tables.rest().size(), "");
      table.for_each_sequence([&](const LineTable::Sequence& sequence) {
        const auto relocation = relocations.find(sequence.address_field - section.data());
        std::optional<uint64_t> shift = shift_from_device(cubin, sequence);
        if (!shift && relocation != relocations.end()) shift = relocation->second;
        if (shift) add(table, sequence, *shift, cubin.section_bytes(".debug_str"));
      });
    }
  }

  void finish() {
    for (size_t i = 0; i < addresses_.size(); ++i) {
      const uint64_t address = addresses_[i];
      const GpuFunction* outer = functions_.outermost_at(address);
      if (outer == nullptr) continue;
      if (names_.functions.empty() || names_.functions.back().start != outer->range.start)
        names_.functions.push_back({outer->range.start, outer->range.size, name(outer->name)});
      const GpuFunction* subroutine = functions_.subroutine_at(address);
      if (subroutine != nullptr) names_.frames.push_back({address, name(outer->name)});
      std::vector<AddressFrame>& chain = chains_[i];
      if (chain.empty()) chain.push_back({address});
      chain.back().function = name((subroutine != nullptr ? subroutine : outer)->name);
      names_.frames.insert(names_.frames.end(), chain.rbegin(), chain.rend());
    }
  }

 private:
  format::StringId name(std::string_view symbol) {
    const auto [entry, is_new] = name_ids_.try_emplace(symbol);
    if (symbol.starts_with('$')) symbol.remove_prefix(symbol.rfind('$') + 1);
    if (is_new) entry->second = strings_.intern(function_name(symbol, Language::kCpp));
    return entry->second;
  }

  void add(const LineTable& table, const LineTable::Sequence& sequence, uint64_t shift,
           std::string_view symbols) {
    const std::vector<LineTable::Row>& rows = sequence.rows;
    for (size_t first = 0; first + 1 < rows.size(); ++first) {
      if (rows[first + 1].address <= rows[first].address) continue;
      const Range range{rows[first].address + shift, rows[first + 1].address - rows[first].address};
      for_each_in(addresses_, range, [&](size_t index) {
        chains_[index].clear();
        for (size_t at = first;; at = rows[at].caller - 1) {
          const LineTable::Row& row = rows[at];
          const bool is_inlined = row.caller != 0 && row.caller <= at;
          chains_[index].push_back({addresses_[index],
                                    is_inlined ? name(string_at(symbols, row.inlined_name)) : 0,
                                    strings_.intern(table.path(row.file)), static_cast<uint32_t>(row.line)});
          if (!is_inlined) break;
        }
      });
    }
  }

  const Functions& functions_;
  Addresses addresses_;
  std::vector<std::vector<AddressFrame>> chains_;  // innermost first
  format::Names& names_;
  StringTable strings_;
  std::map<std::string_view, format::StringId> name_ids_;
};

}  // namespace

Symbolized symbolize_cubin(const ElfFile& cubin, const Request& request, const Effort& effort) {
  const Functions functions(cubin);
  const Addresses addresses = request.addresses;
  std::vector<Range> hit;
  for (const uint64_t address : addresses) {
    const GpuFunction* function = functions.outermost_at(address);
    if (function != nullptr && (hit.empty() || hit.back().start != function->range.start))
      hit.push_back(function->range);
  }
  GpuDisassembly code = hit.empty() ? GpuDisassembly() : disassemble_gpu_code(cubin, hit, effort);
  const Structure structure(addresses, hit, hit, {[&](Range function) { return code.code_of(function); }},
                            effort);

  Symbolized result{.has_dwarf = cubin.section(".debug_line") != nullptr, .disassembly_fault = code.fault};
  const std::vector<uint64_t> all = structure.addresses_to_name();
  Namer namer(functions, all, result.names);
  if (request.sources == Sources::kDebugInfo) namer.read_lines(cubin);
  namer.finish();
  structure.finish(result.names);
  result.names.disassembly = std::move(code.rows);
  return result;
}

}  // namespace wavelens::binary
