// Branches have few encodings, which no extension changes, so only the text needs a disassembler.
#include <dlfcn.h>

#include <mutex>

#include "binary/byte_reader.hpp"
#include "binary/code/processor.hpp"

#ifdef WAVELENS_HAS_CAPSTONE
#include <capstone/capstone.h>
#endif

namespace wavelens::binary {
namespace {

constexpr uint8_t kSize = 4;

struct Word {
  explicit Word(std::string_view bytes)
      : bits(static_cast<uint32_t>(ByteReader(bytes, false).fixed(kSize))) {}

  bool is(uint32_t mask, uint32_t pattern) const { return (bits & mask) == pattern; }
  uint32_t field(unsigned lowest, unsigned width) const { return bits >> lowest & ((1U << width) - 1); }
  uint64_t signed_field(unsigned lowest, unsigned width) const {
    return static_cast<uint64_t>(
        int64_t{static_cast<int32_t>(bits << (32 - lowest - width)) >> (32 - width)});
  }
  uint32_t destination() const { return field(0, 5); }
  uint32_t first() const { return field(5, 5); }
  uint32_t second() const { return field(16, 5); }

  bool is_adr() const { return is(0x9F000000, 0x10000000); }
  bool is_adrp() const { return is(0x9F000000, 0x90000000); }
  uint64_t adr_offset() const { return signed_field(5, 19) << 2 | field(29, 2); }
  bool is_add_of_constant() const { return is(0xFFC00000, 0x91000000); }
  bool is_add_of_shifted() const { return is(0xFFE00000, 0x8B000000); }
  bool is_add_of_extended() const { return is(0xFFE00000, 0x8B200000); }
  bool is_indexed_load() const { return is(0x3F200C00, 0x38200800) && field(22, 2) != 0; }
  bool is_branch_if_higher() const { return is(0xFF00001F, 0x54000008); }
  bool is_compare_with_constant() const { return is(0x7FC0001F, 0x7100001F); }

  uint32_t bits;
};

Instruction instruction_of(Word word, uint64_t address) {
  const auto to = [&](Flow flow, unsigned lowest, unsigned width) {
    return Instruction{address, address + kSize * word.signed_field(lowest, width), kSize, flow};
  };
  if (word.is(0xFC000000, 0x14000000)) return to(Flow::kJump, 0, 26);
  if (word.is(0xFC000000, 0x94000000)) return to(Flow::kCall, 0, 26);
  if (word.is(0xFF000000, 0x54000000) || word.is(0x7E000000, 0x34000000)) return to(Flow::kBranch, 5, 19);
  if (word.is(0x7E000000, 0x36000000)) return to(Flow::kBranch, 5, 14);
  Instruction plain{.address = address, .size = kSize, .is_padding = word.bits == 0xD503201F};
  if (word.is(0xFE800000, 0xD6000000)) {
    constexpr Flow kFlows[] = {Flow::kIndirectJump, Flow::kCall, Flow::kReturn, Flow::kNext};
    plain.flow = kFlows[word.field(21, 2)];
  }
  if (word.is(0xFFE0001F, 0xD4200000) || word.is(0xFFFF0000, 0)) plain.flow = Flow::kTrap;  // brk, udf
  return plain;
}

FunctionCode decode(std::string_view bytes, uint64_t start) {
  FunctionCode code;
  for (size_t at = 0; at + kSize <= bytes.size(); at += kSize)
    code.instructions.push_back(instruction_of(Word(bytes.substr(at)), start + at));
  return code;
}

// As in "ldrb w1, [table, index]; adr base, label; add x1, base, w1, sxtb #2; br x1".
class TableFinder {
 public:
  TableFinder(std::string_view bytes, const FunctionCode& code) : bytes_(bytes), code_(code) {}

  std::optional<JumpTable> table_of(size_t jump) const {
    const auto add = nearest(jump, kReach, [&](Word word) {
      return (word.is_add_of_shifted() || word.is_add_of_extended()) &&
             word.destination() == at(jump).first();
    });
    if (!add) return std::nullopt;
    const Word sum = at(*add);
    const auto load = nearest(*add, kReach, [&](Word word) {
      return word.is_indexed_load() && word.destination() == sum.second();
    });
    if (!load) return std::nullopt;
    const std::optional<uint64_t> table = address_in(at(*load).first(), *load);
    const std::optional<uint64_t> base = address_in(sum.first(), *add);
    if (!table || !base) return std::nullopt;
    const bool is_signed = at(*load).field(23, 1) != 0 || (sum.is_add_of_extended() && sum.field(15, 1) != 0);
    return JumpTable{*table, uint64_t{1} << at(*load).field(30, 2),           is_signed,
                     *base,  sum.field(10, sum.is_add_of_extended() ? 3 : 6), length_before(*load)};
  }

 private:
  static constexpr size_t kReach = 12;

  Word at(size_t index) const { return Word(bytes_.substr(index * kSize)); }

  // Going backwards, and from the start round to the end.
  std::optional<size_t> nearest(size_t from, size_t reach, const std::function<bool(Word)>& is_wanted) const {
    const size_t count = code_.instructions.size();
    for (size_t back = 1; back < std::min(reach, count); ++back) {
      if (const size_t index = (from + count - back) % count; is_wanted(at(index))) return index;
    }
    return std::nullopt;
  }

  std::optional<uint64_t> address_in(uint32_t wanted, size_t before) const {
    const auto made = nearest(before, SIZE_MAX, [&](Word word) {
      const bool is_from_stack = word.first() == 31 || word.first() == 29;
      return word.destination() == wanted && (word.is_adr() || (word.is_add_of_constant() && !is_from_stack));
    });
    if (!made) return std::nullopt;
    if (at(*made).is_adr()) return code_.instructions[*made].address + at(*made).adr_offset();
    const auto page = nearest(*made, SIZE_MAX, [&](Word word) {
      return word.is_adrp() && word.destination() == at(*made).first();
    });
    if (!page) return std::nullopt;
    return (code_.instructions[*page].address & ~uint64_t{0xFFF}) + (at(*page).adr_offset() << 12) +
           at(*made).field(10, 12);
  }

  // Small entries all look valid, so without the check's constant a table could seem to go on.
  std::optional<uint64_t> length_before(size_t load) const {
    const auto branch = nearest(load, kReach, &Word::is_branch_if_higher);
    const auto check = nearest(branch.value_or(load), kReach, [&](Word word) {
      return word.is_compare_with_constant() && (branch || word.first() == at(load).second());
    });
    if (!check) return std::nullopt;
    return at(*check).field(10, 12) + 1;
  }

  std::string_view bytes_;
  const FunctionCode& code_;
};

void find_tables(std::string_view bytes, const Memory& memory, FunctionCode& code) {
  const TableFinder finder(bytes, code);
  for (size_t i = 0; i < code.instructions.size(); ++i) {
    if (code.instructions[i].flow != Flow::kIndirectJump) continue;
    if (const std::optional<JumpTable> table = finder.table_of(i))
      code.tables[code.instructions[i].address] = table->targets(memory, code);
  }
}

#ifdef WAVELENS_HAS_CAPSTONE
// Opened only when it is needed: its tables would cost every command megabytes of relocated pages.
class Capstone {
 public:
  Capstone() {
    void* library = dlopen(("libcapstone.so." + std::to_string(CS_API_MAJOR)).c_str(), RTLD_NOW);
    if (library == nullptr) return;
    const auto open = reinterpret_cast<decltype(&cs_open)>(dlsym(library, "cs_open"));
    constexpr auto kArm64 = static_cast<cs_arch>(1);  // whose name differs between versions
    if (open == nullptr || open(kArm64, CS_MODE_LITTLE_ENDIAN, &handle_) != CS_ERR_OK) return;
    disassemble_ = reinterpret_cast<decltype(&cs_disasm)>(dlsym(library, "cs_disasm"));
    free_ = reinterpret_cast<decltype(&cs_free)>(dlsym(library, "cs_free"));
  }

  std::string text(std::string_view bytes, uint64_t address) {
    const std::lock_guard lock(mutex_);
    cs_insn* row = nullptr;
    const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
    if (disassemble_ == nullptr || disassemble_(handle_, start, bytes.size(), address, 1, &row) != 1)
      return {};
    std::string words = row->mnemonic;
    if (row->op_str[0] != '\0') words.append(" ").append(row->op_str);
    free_(row, 1);
    return words;
  }

 private:
  std::mutex mutex_;
  csh handle_ = 0;
  decltype(&cs_disasm) disassemble_ = nullptr;
  decltype(&cs_free) free_ = nullptr;
};

std::string text(std::string_view bytes, uint64_t address) {
  static Capstone capstone;
  return capstone.text(bytes, address);
}
#else
std::string text(std::string_view, uint64_t) {
  return {};
}
#endif

}  // namespace

const Processor kArmProcessor{decode, find_tables, text};

}  // namespace wavelens::binary
