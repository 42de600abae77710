#include "binary/patch/cross_references.hpp"

#include "binary/code/processor.hpp"
#include "binary/dynamic_tables.hpp"

namespace wavelens::binary {
namespace {

constexpr uint64_t kFirstBytes = 16;

// Some linkers put constants in the segment of the code.
std::vector<Range> code_ranges(const ElfFile& binary) {
  std::vector<Range> ranges;
  for (const Section& section : binary.sections()) {
    if (section.is_code()) ranges.push_back(section.range());
  }
  for (const GElf_Phdr& segment : binary.segments()) {
    if (binary.sections().empty() && segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
      ranges.push_back({segment.p_vaddr, segment.p_filesz});
  }
  return ranges;
}

}  // namespace

// Decoding starts afresh at each function, so that data among the code misleads it only that far.
CrossReferences::CrossReferences(const ElfFile& binary, const std::vector<ListedFunction>& functions) {
  const auto start_of = [](const ListedFunction& function) { return function.range.start; };
  for (const Range& code : code_ranges(binary)) {
    auto next = std::ranges::upper_bound(functions, code.start, {}, start_of);
    for (uint64_t start = code.start; code.contains(start);) {
      const bool is_last = next == functions.end() || !code.contains(next->range.start);
      const uint64_t end = is_last ? code.start + code.size : (next++)->range.start;
      add_code(binary.bytes_from(start).substr(0, end - start), start);
      start = end;
    }
  }
  add_pointers(binary);
  std::ranges::sort(references_, {}, &Reference::target);
}

void CrossReferences::add_code(std::string_view bytes, uint64_t start) {
  const Range own{start, bytes.size()};
  for (const Instruction& each : kX86Processor.decode(bytes, start).instructions) {
    if (each.target != 0 && (!own.contains(each.target) || each.target - start < kFirstBytes))
      references_.push_back({each.target, each.address, each.flow});
  }
}

// Among them are the labels of computed gotos.
void CrossReferences::add_pointers(const ElfFile& binary) {
  Elf_Data* table = binary.table(dynamic_tables(binary).other_relocations, ELF_T_RELA);
  GElf_Rela row;
  for (int i = 0; gelf_getrela(table, i, &row) != nullptr; ++i) {
    if (GELF_R_TYPE(row.r_info) == R_X86_64_RELATIVE)
      references_.push_back({static_cast<uint64_t>(row.r_addend)});
  }
}

std::span<const CrossReferences::Reference> CrossReferences::into(Range range) const {
  const auto first = std::ranges::lower_bound(references_, range.start, {}, &Reference::target);
  const auto end = std::ranges::lower_bound(references_, range.start + range.size, {}, &Reference::target);
  return std::span(references_).subspan(first - references_.begin(), end - first);
}

}  // namespace wavelens::binary
