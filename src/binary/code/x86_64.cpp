#include <Zydis/Zydis.h>

#include <array>

#include "binary/code/processor.hpp"

namespace wavelens::binary {
namespace {

ZydisDecoder make_decoder(bool is_minimal) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, static_cast<ZyanBool>(is_minimal));
  return decoder;
}

Flow flow_of(const ZydisDecodedInstruction& decoded, bool is_relative) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
      return Flow::kCall;
    case ZYDIS_MNEMONIC_JMP:
      return is_relative ? Flow::kJump : Flow::kIndirectJump;
    case ZYDIS_MNEMONIC_RET:
      return Flow::kReturn;
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
      return Flow::kTrap;
    default:
      return is_relative ? Flow::kBranch : Flow::kNext;
  }
}

// All that the graph needs to know of an instruction follows from its bytes before any displacement or
// constant. Programs have few such heads, and looking one up is ten times as fast as decoding it again.
class Shapes {
 public:
  struct Shape {
    uint16_t size : 4 = 0;  // 0 if it is not known yet
    uint16_t flow : 3 = 0;
    uint16_t offset_size : 3 = 0;  // of its target, which are its last bytes
    uint16_t is_padding : 1 = 0;
    uint16_t longer = 0;  // the table for the next byte, if it depends on that
  };

  Shape of(std::string_view bytes) {
    size_t table = 0;
    for (const char byte : bytes) {
      const Shape shape = tables_[table][static_cast<uint8_t>(byte)];
      if (shape.size != 0 && shape.size <= bytes.size()) return shape;
      if ((table = shape.longer) == 0) break;
    }
    return learn(bytes);
  }

 private:
  static constexpr size_t kMostTables = 2048;

  Shape learn(std::string_view bytes) {
    static const ZydisDecoder kDecoder = make_decoder(true);
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&kDecoder, nullptr, bytes.data(), bytes.size(), &decoded)))
      return {.size = 1};
    const auto& constant = decoded.raw.imm[0];
    Shape shape;
    shape.size = decoded.length & 15U;
    shape.flow = static_cast<uint8_t>(flow_of(decoded, constant.is_relative != 0)) & 7U;
    shape.offset_size = (constant.is_relative != 0 ? constant.size / 8U : 0U) & 7U;
    shape.is_padding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP;
    const size_t before_constant = constant.size != 0 ? constant.offset : decoded.length;
    remember(bytes.substr(0, decoded.raw.disp.size != 0 ? decoded.raw.disp.offset : before_constant), shape);
    return shape;
  }

  void remember(std::string_view head, Shape shape) {
    size_t table = 0;
    for (const char each : head.substr(0, head.size() - 1)) {
      const auto byte = static_cast<uint8_t>(each);
      if (tables_[table][byte].longer == 0) {
        if (tables_.size() == kMostTables) return;
        tables_[table][byte].longer = static_cast<uint16_t>(tables_.size());
        tables_.emplace_back();
      }
      table = tables_[table][byte].longer;
    }
    tables_[table][static_cast<uint8_t>(head.back())] = shape;
  }

  std::vector<std::array<Shape, 256>> tables_{1};
};

FunctionCode decode(std::string_view bytes, uint64_t start) {
  thread_local Shapes per_thread;
  Shapes& shapes = per_thread;
  FunctionCode code;
  code.instructions.reserve(bytes.size() / 3);
  for (size_t at = 0, end = 0; at < bytes.size(); at = end) {
    const Shapes::Shape shape = shapes.of(bytes.substr(at));
    end = at + shape.size;
    const uint64_t target =
        shape.offset_size == 0
            ? 0
            : start + end + signed_number(bytes.substr(end - shape.offset_size, shape.offset_size));
    code.instructions.push_back({start + at, target, static_cast<uint8_t>(shape.size),
                                 static_cast<Flow>(shape.flow), shape.is_padding != 0});
  }
  return code;
}

struct Full {
  explicit Full(std::string_view bytes) {
    static const ZydisDecoder kDecoder = make_decoder(false);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&kDecoder, bytes.data(), bytes.size(), &head, operands)))
      head.mnemonic = ZYDIS_MNEMONIC_INVALID;
  }

  // The whole register of which the operand is a part, if it is one.
  ZydisRegister whole(size_t index) const {
    if (operands[index].type != ZYDIS_OPERAND_TYPE_REGISTER) return ZYDIS_REGISTER_NONE;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operands[index].reg.value);
  }

  // The address of the table, if the operand is as in [table + index * 8].
  std::optional<uint64_t> table_of_pointers(size_t index) const {
    const ZydisDecodedOperand& operand = operands[index];
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.base != ZYDIS_REGISTER_NONE ||
        operand.mem.scale != 8)
      return std::nullopt;
    return operand.mem.disp.value;
  }

  ZydisDecodedInstruction head{};
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]{};
};

// Position-independent code adds the table's address to its entry. Other code has a table of pointers.
class TableFinder {
 public:
  TableFinder(std::string_view bytes, const Memory& memory, const FunctionCode& code)
      : bytes_(bytes), memory_(memory), code_(code) {}

  std::vector<uint64_t> targets_of(size_t jump) {
    const Full decoded = at(jump);
    std::optional<uint64_t> pointers = decoded.table_of_pointers(0);
    const ZydisRegister destination = decoded.whole(0);
    for (size_t i = jump; destination != ZYDIS_REGISTER_NONE && i-- > reach_of(jump);) {
      const Full earlier = at(i);
      if (earlier.whole(0) != destination ||
          (earlier.operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0)
        continue;
      if (earlier.head.mnemonic == ZYDIS_MNEMONIC_ADD)
        return relative_targets(i, destination, earlier.whole(1));
      if (earlier.head.mnemonic == ZYDIS_MNEMONIC_MOV) pointers = earlier.table_of_pointers(1);
      break;
    }
    if (!pointers) return {};
    return JumpTable{.address = *pointers, .entry_size = 8, .length = length_before(jump)}.targets(memory_,
                                                                                                   code_);
  }

 private:
  static size_t reach_of(size_t index) { return index - std::min<size_t>(index, 16); }

  Full at(size_t index) const {
    return Full(bytes_.substr(code_.instructions[index].address - code_.instructions[0].address));
  }

  // From the check that comes before, as in "cmp eax, 7; ja default".
  std::optional<uint64_t> length_before(size_t index) const {
    size_t branch = index;
    while (branch > reach_of(index) && code_.instructions[--branch].flow == Flow::kNext) continue;
    if (at(branch).head.mnemonic != ZYDIS_MNEMONIC_JNBE) return std::nullopt;
    for (size_t i = branch; i-- > reach_of(branch) && code_.instructions[i].flow == Flow::kNext;) {
      const Full check = at(i);
      if (check.head.mnemonic != ZYDIS_MNEMONIC_CMP) continue;
      if (check.operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) break;
      const uint64_t highest = check.operands[1].imm.value.u;
      return (check.operands[0].size == 8 ? highest & 0xFF : highest) + 1;
    }
    return std::nullopt;
  }

  std::optional<uint64_t> address_loaded_at(size_t index, ZydisRegister first, ZydisRegister second) const {
    constexpr uint8_t kSize = 7;
    constexpr char kOpcode = '\x8D';
    const Instruction& row = code_.instructions[index];
    if (row.size != kSize || bytes_[row.address - code_.instructions[0].address + 1] != kOpcode)
      return std::nullopt;
    const Full load = at(index);
    if (load.head.mnemonic != ZYDIS_MNEMONIC_LEA || load.operands[1].mem.base != ZYDIS_REGISTER_RIP)
      return std::nullopt;
    if (load.whole(0) != first && load.whole(0) != second) return std::nullopt;
    return row.address + kSize + load.operands[1].mem.disp.value;
  }

  // The address may have been loaded anywhere outside the loop. The nearest before that makes sense is taken.
  std::vector<uint64_t> relative_targets(size_t add, ZydisRegister first, ZydisRegister second) const {
    const size_t count = code_.instructions.size();
    const std::optional<uint64_t> length = length_before(add);
    for (size_t back = 1; back < count; ++back) {
      const std::optional<uint64_t> table = address_loaded_at((add + count - back) % count, first, second);
      if (!table) continue;
      std::vector<uint64_t> targets = JumpTable{*table, 4, true, *table, 0, length}.targets(memory_, code_);
      if (targets.size() > 1) return targets;
    }
    return {};
  }

  std::string_view bytes_;
  const Memory& memory_;
  const FunctionCode& code_;
};

void find_tables(std::string_view bytes, const Memory& memory, FunctionCode& code) {
  TableFinder finder(bytes, memory, code);
  for (size_t i = 0; i < code.instructions.size(); ++i) {
    if (code.instructions[i].flow == Flow::kIndirectJump)
      code.tables[code.instructions[i].address] = finder.targets_of(i);
  }
}

ZydisFormatter make_formatter() {
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  for (const ZydisFormatterProperty padding :
       {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
        ZYDIS_FORMATTER_PROP_IMM_PADDING})
    ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
  return formatter;
}

std::string text(std::string_view bytes, uint64_t address) {
  static const ZydisFormatter kFormatter = make_formatter();
  const Full decoded(bytes);
  char words[256];
  const bool is_known = decoded.head.mnemonic != ZYDIS_MNEMONIC_INVALID &&
                        ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
                            &kFormatter, &decoded.head, decoded.operands, decoded.head.operand_count_visible,
                            words, sizeof words, address, nullptr));
  return is_known ? words : "";
}

}  // namespace

const Processor kX86Processor{decode, find_tables, text};

}  // namespace wavelens::binary
