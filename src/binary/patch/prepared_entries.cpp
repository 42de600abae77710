#include "binary/patch/prepared_entries.hpp"

#include <algorithm>
#include <cstring>

#include "binary/patch/conduct.hpp"

namespace wavelens::binary {
namespace {

constexpr uint64_t kStep = sizeof(uint32_t);
constexpr uint32_t kArmNop = 0xD503201F;
constexpr uint32_t kPowerNop = 0x60000000;

struct Pattern {
  uint32_t mask;
  uint32_t value;

  bool matches(uint32_t instruction) const { return (instruction & mask) == value; }
};

constexpr Pattern kArmBranchTarget{0xFFFFFF3F, 0xD503241F};  // bti, which must stay first
constexpr Pattern kPowerTocHigh{0xFFE00000, 0x3C400000};     // addis r2, which begins a global entry
// What the landmarks begin with. None reads the pc or a register that the way into the tracer takes.
constexpr Pattern kArmMovable[] = {
    {0xFE400000, 0xA8000000},  // stp
    {0xFFC00000, 0xF9000000},  // str
    {0xFF8003FF, 0xD10003FF},  // sub sp, sp
    {0x7F800000, 0x52800000},  // mov, of a number
    {0x7FF0FFE0, 0x2A0003E0},  // mov, of one of x0 to x15
    {0xFFFFFFBF, 0xD503233F},  // paciasp, pacibsp
};
constexpr Pattern kPowerMovable[] = {
    {0xFC1FFFFF, 0x7C0802A6},  // mflr
    {0xFFE0FFFF, 0x7C200B78},  // mr, of r1
    {0xFC1F0000, 0x38000000},  // li
    {0xFC1C0000, 0xF8000000},  // std or stdu, by way of one of r1 to r3
};

// Some linkers leave the list empty, and the addresses in its relocations.
std::vector<uint64_t> listed_nops(const ElfFile& binary) {
  std::vector<uint64_t> addresses;
  Elf_Data* relocations = binary.table(dynamic_tables(binary).other_relocations, ELF_T_RELA);
  for (const Section& section : binary.sections()) {
    if (section.name != "__patchable_function_entries") continue;
    for (size_t at = 0; at + sizeof(uint64_t) <= section.bytes.size(); at += sizeof(uint64_t))
      addresses.push_back(binary.reader(section.bytes.substr(at)).fixed(sizeof(uint64_t)));
    GElf_Rela row;
    for (int i = 0; gelf_getrela(relocations, i, &row) != nullptr; ++i) {
      if (section.range().contains(row.r_offset)) addresses.push_back(row.r_addend);
    }
  }
  std::ranges::sort(addresses);
  return addresses;
}

// What the top three bits of st_other say of functions, by address, where they say anything.
std::map<uint64_t, unsigned> symbol_marks(const ElfFile& binary) {
  std::map<uint64_t, unsigned> marks;
  for (const Section& section : binary.sections()) {
    if (section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* symbols = binary.table(section.bytes, ELF_T_SYM);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol) != nullptr; ++i) {
      if (symbol.st_other >> 5 != 0) marks[symbol.st_value] = symbol.st_other >> 5;
    }
  }
  return marks;
}

ring::Patch patch_of(uint64_t address, uint32_t instruction) {
  ring::Patch patch{.address = address, .original_size = kStep};
  std::memcpy(patch.original, &instruction, kStep);
  patch.trampoline.displaced_bytes = kStep;
  patch.trampoline.resume = address + kStep;
  return patch;
}

}  // namespace

bool PreparedEntries::serves(const ElfFile& binary) {
  const GElf_Ehdr& header = binary.header();
  return (header.e_machine == EM_AARCH64 || header.e_machine == EM_PPC64) &&
         header.e_ident[EI_DATA] == ELFDATA2LSB;
}

PreparedEntries::PreparedEntries(const ElfFile& binary, const unwind::Table& table, bool imports_hooks)
    : binary_(binary),
      table_(table),
      plt_(binary),
      is_aarch64_(binary.header().e_machine == EM_AARCH64),
      imports_hooks_(imports_hooks),
      first_nops_(listed_nops(binary)),
      marks_(symbol_marks(binary)) {}

Treatment PreparedEntries::treat(const ListedFunction& listed, bool is_landmark) const {
  const Range function = listed.range;
  if (const uint64_t after_hook = imports_hooks_ ? after_entry_hook(function) : 0)
    return {.hooked = describe_hooked(function.start, after_hook)};
  // It may run in SME's streaming mode, which the tracer's own code cannot.
  if (is_aarch64_ && marks_.contains(function.start)) return {skip::kVectorConvention};
  uint64_t address = past_preamble(function.start);
  if (has_listed_nop(function.start, address)) return {.patch = patch_of(address, instruction_at(address))};
  // GCC 12 begins the unwind entry after the nops, and a stripped function is known only by that.
  if (const uint64_t last = function.start - kStep;
      is_aarch64_ && !listed.has_symbol && has_listed_nop(last, last))
    return {.patch = patch_of(last, kArmNop)};
  if (!is_landmark) return {skip::kNotPrepared};
  // glibc's assembly has a nop where a bti would be, and its other entries jump past that.
  if (is_aarch64_ && instruction_at(address) == kArmNop) address += kStep;
  if (!is_movable(instruction_at(address))) return {skip::kUnmovable};
  return {.patch = patch_of(address, instruction_at(address))};
}

uint32_t PreparedEntries::instruction_at(uint64_t address) const {
  const std::string_view bytes = binary_.bytes_from(address);
  return bytes.size() < kStep ? 0 : static_cast<uint32_t>(binary_.reader(bytes).fixed(kStep));
}

// On ppc64le that is the local entry, through which all calls pass.
uint64_t PreparedEntries::past_preamble(uint64_t start) const {
  const uint32_t first = instruction_at(start);
  if (is_aarch64_) return start + (kArmBranchTarget.matches(first) ? kStep : 0);
  if (const auto mark = marks_.find(start); mark != marks_.end() && mark->second > 1)
    return start + (1U << mark->second);
  return start + (kPowerTocHigh.matches(first) ? 2 * kStep : 0);
}

// The list has the first of each run of nops, which may begin before the function. GCC before 13 puts
// ppc64le's ahead of the global entry's instructions, where local calls miss them.
bool PreparedEntries::has_listed_nop(uint64_t start, uint64_t address) const {
  constexpr uint64_t kLongestRun = 64 * kStep;
  const uint32_t nop = is_aarch64_ ? kArmNop : kPowerNop;
  const auto after = std::ranges::upper_bound(first_nops_, address);
  if (instruction_at(address) != nop || after == first_nops_.begin() || address - after[-1] > kLongestRun)
    return false;
  for (uint64_t at = after[-1]; at < start; at += kStep) {
    if (instruction_at(at) != nop) return false;
  }
  uint64_t end = address;
  while (instruction_at(end) == nop) end += kStep;
  return is_aarch64_ || !kPowerTocHigh.matches(instruction_at(end));
}

bool PreparedEntries::is_movable(uint32_t instruction) const {
  const auto matches = [&](const Pattern& pattern) { return pattern.matches(instruction); };
  return is_aarch64_ ? std::ranges::any_of(kArmMovable, matches)
                     : std::ranges::any_of(kPowerMovable, matches);
}

// Where its first call of the entry hook returns, or 0.
uint64_t PreparedEntries::after_entry_hook(Range function) const {
  constexpr Pattern kArmCall{0xFC000000, 0x94000000};
  constexpr Pattern kPowerCall{0xFC000003, 0x48000001};
  for (uint64_t at = function.start; function.contains(at); at += kStep) {
    const uint32_t instruction = instruction_at(at);
    if (!(is_aarch64_ ? kArmCall : kPowerCall).matches(instruction)) continue;
    const int64_t field = static_cast<int32_t>(instruction << 6) >> 6;
    const std::optional<PltStub> stub = plt_.stub_at(at + (is_aarch64_ ? field * 4 : field - 1));
    if (stub && stub->symbol == kEntryHook) return at + kStep;
  }
  return 0;
}

// On ppc64le the tracer takes the end of the frame from the chain of frames, as if from a frame pointer.
ring::HookedFunction PreparedEntries::describe_hooked(uint64_t start, uint64_t after_hook) const {
  constexpr int32_t kArmFp = 29;
  constexpr int32_t kArmSp = 31;
  unwind::FrameBase base{kArmFp, 0};
  if (is_aarch64_ && (!unwind::find_frame_base(table_, after_hook - 1, base) ||
                      (base.column != kArmFp && base.column != kArmSp)))
    return {start};
  return {start, 0, static_cast<uint32_t>(after_hook - start), static_cast<uint32_t>(base.offset),
          base.column == kArmFp};
}

}  // namespace wavelens::binary
