#include "binary/plt.hpp"

#include "binary/scan.hpp"

namespace wavelens::binary {
namespace {

constexpr uint64_t kEntryBytes = 16;

// A static program has no dynamic section, but has stubs for its indirect functions.
std::string_view plt_relocations(const ElfFile& file, const DynamicTables& dynamic) {
  return dynamic.plt_relocations.empty() ? file.section_bytes(".rela.plt") : dynamic.plt_relocations;
}

// Instructions of four bytes.
class Words {
 public:
  explicit Words(std::string_view bytes) : bytes_(bytes) {}

  // The next, if it has that value under the mask.
  std::optional<uint64_t> take(uint32_t mask, uint32_t value) {
    if (taken_ + sizeof value > bytes_.size()) return std::nullopt;
    const uint64_t word = ByteReader(bytes_.substr(taken_), false).fixed(sizeof value);
    if ((word & mask) != value) return std::nullopt;
    taken_ += sizeof value;
    return word;
  }
  uint64_t bytes_taken() const { return taken_; }

 private:
  std::string_view bytes_;
  size_t taken_ = 0;
};

}  // namespace

PltReader::PltReader(const ElfFile& file)
    : file_(file),
      dynamic_(dynamic_tables(file)),
      symbols_(file.table(dynamic_.symbols, ELF_T_SYM)),
      plt_relocations_(file.table(plt_relocations(file, dynamic_), ELF_T_RELA)),
      // Without sections, a function that only jumps through the GOT could not be told from a stub.
      other_relocations_(file.sections().empty() ? nullptr
                                                 : file.table(dynamic_.other_relocations, ELF_T_RELA)) {}

Range PltReader::entry_around(uint64_t address) const {
  if (file_.sections().empty()) return {address - address % kEntryBytes, kEntryBytes};
  for (const Section& section : file_.sections()) {
    if (!section.range().contains(address) || !(section.name.starts_with(".plt") || section.name == ".iplt"))
      continue;
    // Stubs that are never bound lazily may be a jump and two bytes of padding.
    const bool is_short =
        section.bytes.starts_with("\xFF\x25") && section.bytes.size() >= 8 && section.bytes[6] != '\x68';
    const uint64_t size = is_short ? 8 : kEntryBytes;
    return {address - (address - section.header.sh_addr) % size, size};
  }
  return {};
}

std::optional<uint64_t> PltReader::x86_64_slot(Range entry) const {
  const std::string_view whole = file_.bytes_from(entry.start).substr(0, entry.size);
  std::string_view code = whole;
  const bool is_branch_target = take_prefix(code, "\xF3\x0F\x1E\xFA");  // endbr64
  if (is_branch_target && take_prefix(code, "\x68")) {  // push $index: the lazy half of a split stub
    GElf_Rela row;
    const auto index = static_cast<int>(file_.reader(code).fixed(4));
    return gelf_getrela(plt_relocations_, index, &row) == nullptr ? std::nullopt
                                                                  : std::optional(row.r_offset);
  }
  if (code.size() > 6 && take_prefix(code, "\x41\xBB")) code.remove_prefix(4);  // mov $index, %r11d
  take_prefix(code, "\xF2");                                                    // bnd
  if (!take_prefix(code, "\xFF\x25") || code.size() < 4) return std::nullopt;   // jmp *offset(%rip)
  const uint64_t next_instruction = entry.start + (whole.size() - code.size()) + 4;
  return next_instruction + static_cast<int32_t>(file_.reader(code).fixed(4));
}

// Each of the next two shortens the entry to the stub that begins it.
std::optional<uint64_t> PltReader::aarch64_slot(Range& entry) const {
  Words code(file_.bytes_from(entry.start));
  code.take(0xFFFFFFFF, 0xD503245F);  // bti c
  const uint64_t page = (entry.start + code.bytes_taken()) >> 12;
  const std::optional<uint64_t> adrp = code.take(0x9F00001F, 0x90000010);  // adrp x16, page
  const std::optional<uint64_t> load = code.take(0xFFC003FF, 0xF9400211);  // ldr x17, [x16, offset]
  if (!adrp || !load) return std::nullopt;
  code.take(0xFFC003FF, 0x91000210);  // add x16, x16, offset
  code.take(0xFFFFFFFF, 0xD503219F);  // autia1716
  entry.size = code.bytes_taken() + sizeof(uint32_t);
  const uint64_t pages = (*adrp >> 5 & 0x7FFFF) << 2 | (*adrp >> 29 & 3);
  constexpr uint64_t kSign = 1 << 20;
  return (page + (pages ^ kSign) - kSign) * 4096 + (*load >> 10 & 0xFFF) * 8;
}

std::optional<uint64_t> PltReader::ppc64le_slot(Range& entry) const {
  constexpr uint64_t kTocBias = 0x8000;
  const Section* toc = file_.section(".got");
  Words code(file_.bytes_from(entry.start));
  code.take(0xFFFFFFFF, 0xF8410018);                                       // std r2, 24(r1)
  const std::optional<uint64_t> high = code.take(0xFFFF0000, 0x3D820000);  // addis r12, r2, high
  const std::optional<uint64_t> low = code.take(0xFFFF0003, high ? 0xE98C0000 : 0xE9820000);  // ld r12
  const bool jumps_there = code.take(0xFFFFFFFF, 0x7D8903A6) && code.take(0xFFFFFFFF, 0x4E800420);
  if (toc == nullptr || !low || !jumps_there) return std::nullopt;
  entry.size = code.bytes_taken();
  return toc->header.sh_addr + kTocBias + int64_t{static_cast<int16_t>(high.value_or(0))} * 0x10000 +
         static_cast<int16_t>(*low);
}

// Their stubs vary in length, and ppc64le's lie among the functions. The earliest start that fits is the
// stub's.
std::optional<uint64_t> PltReader::slot_of_words_around(uint64_t address, Range& entry) const {
  constexpr uint64_t kLongestStub = 24;
  const bool is_aarch64 = file_.header().e_machine == EM_AARCH64;
  const uint64_t last = address - address % sizeof(uint32_t);
  for (uint64_t start = last - std::min(last, kLongestStub); start <= last; start += sizeof(uint32_t)) {
    entry = {start, 0};
    const std::optional<uint64_t> slot = is_aarch64 ? aarch64_slot(entry) : ppc64le_slot(entry);
    if (slot && entry.contains(address)) return slot;
  }
  return std::nullopt;
}

std::optional<GElf_Rela> PltReader::relocation_of(uint64_t slot) const {
  for (Elf_Data* table : {plt_relocations_, other_relocations_}) {
    GElf_Rela row;
    for (int i = 0; gelf_getrela(table, i, &row) != nullptr; ++i) {
      if (row.r_offset == slot) return row;
    }
  }
  return std::nullopt;
}

std::optional<PltStub> PltReader::stub_at(uint64_t address) const {
  const unsigned machine = file_.header().e_machine;
  Range entry = entry_around(address);
  if (entry.size == 0 && machine != EM_PPC64) return std::nullopt;
  std::optional<uint64_t> slot;
  if (machine == EM_X86_64) slot = x86_64_slot(entry);
  if (machine == EM_AARCH64 || machine == EM_PPC64) slot = slot_of_words_around(address, entry);
  const std::optional<GElf_Rela> relocation = slot ? relocation_of(*slot) : std::nullopt;
  if (!relocation) return std::nullopt;

  const auto index = static_cast<int>(GELF_R_SYM(relocation->r_info));
  if (index == 0) return PltStub{.range = entry, .resolver = static_cast<uint64_t>(relocation->r_addend)};
  GElf_Sym symbol;
  if (gelf_getsym(symbols_, index, &symbol) == nullptr) return std::nullopt;
  return PltStub{.range = entry, .symbol = string_at(dynamic_.strings, symbol.st_name)};
}

}  // namespace wavelens::binary
