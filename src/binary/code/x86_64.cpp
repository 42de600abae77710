#include <Zydis/Zydis.h>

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

FunctionCode decode(std::string_view bytes, uint64_t start) {
  static const ZydisDecoder kDecoder = make_decoder(true);
  FunctionCode code;
  code.instructions.reserve(bytes.size() / 4);
  ZydisDecodedInstruction decoded;
  for (size_t at = 0; at < bytes.size(); at += code.instructions.back().size) {
    Instruction& added = code.instructions.emplace_back(Instruction{.address = start + at, .size = 1});
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&kDecoder, nullptr, &bytes[at], bytes.size() - at, &decoded)))
      continue;
    const auto& offset = decoded.raw.imm[0];
    added.size = decoded.length;
    added.flow = flow_of(decoded, offset.is_relative != 0);
    added.is_padding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP;
    if (offset.is_relative != 0) added.target = added.address + added.size + offset.value.u;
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
