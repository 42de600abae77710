// One x86-64 instruction, by its encoding.
#pragma once

#include <Zydis/Zydis.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace wavelens::binary {

struct Decoded : ZydisDecodedInstruction {
  static constexpr unsigned kRsp = 4;
  static constexpr unsigned kRbp = 5;

  Decoded(std::string_view bytes, uint64_t start) : address(start) {
    static const ZydisDecoder kDecoder = [] {
      ZydisDecoder decoder;
      ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
      ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
      return decoder;
    }();
    is_valid =
        ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&kDecoder, nullptr, bytes.data(), bytes.size(), this));
  }

  uint64_t end() const { return address + length; }
  bool has_memory_operand() const { return (attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && raw.modrm.mod != 3; }
  bool is_rip_relative() const { return has_memory_operand() && raw.modrm.mod == 0 && raw.modrm.rm == kRbp; }
  uint64_t rip_relative_address() const { return end() + raw.disp.value; }
  bool has_target() const { return raw.imm[0].is_relative != 0; }
  uint64_t target() const { return end() + raw.imm[0].value.s; }

  // The number of the memory operand's base register. Of a vector instruction, only its low three bits.
  std::optional<unsigned> base() const {
    if (!has_memory_operand()) return std::nullopt;
    const unsigned low = raw.modrm.rm == kRsp ? raw.sib.base : raw.modrm.rm;
    if (low == kRbp && raw.modrm.mod == 0) return std::nullopt;
    return low + 8U * raw.rex.B;
  }
  bool has_index() const { return raw.modrm.rm == kRsp && (raw.sib.index != kRsp || raw.rex.X != 0); }

  uint64_t address;
  bool is_valid;
};

}  // namespace wavelens::binary
