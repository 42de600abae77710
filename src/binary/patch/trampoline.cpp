#include "binary/patch/trampoline.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "binary/patch/decoded.hpp"

namespace wavelens::binary {
namespace {

using namespace std::string_view_literals;
using ring::Trampoline;

constexpr size_t kBodyAt = offsetof(Trampoline, body);
constexpr std::string_view kBranchTarget = "\xF3\x0F\x1E\xFA";  // endbr64, which must stay first
// push %rax; lea body(%rip), %rax; jmp *hook(%rip)
constexpr std::string_view kHead = "\x50\x48\x8D\x05\x0C\0\0\0\xFF\x25\0\0\0\0"sv;
static_assert(kHead.size() == sizeof Trampoline::head && kBodyAt == 8 + 0x0C);

bool ends_flow(const Decoded& instruction) {
  const ZydisMnemonic mnemonic = instruction.mnemonic;
  return mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_RET;
}

// A signal or the kernel would tell the program an address in the trampoline.
bool raises_signal_or_call(const Decoded& instruction) {
  constexpr ZydisMnemonic kKinds[] = {ZYDIS_MNEMONIC_SYSCALL, ZYDIS_MNEMONIC_INT, ZYDIS_MNEMONIC_INT3,
                                      ZYDIS_MNEMONIC_UD1,     ZYDIS_MNEMONIC_UD2, ZYDIS_MNEMONIC_HLT};
  return std::ranges::find(kKinds, instruction.mnemonic) != std::end(kKinds);
}

bool is_padding(std::string_view bytes, size_t needed) {
  for (size_t at = 0; at < needed;) {
    const Decoded instruction(bytes.substr(at), 0);
    if (!instruction.is_valid ||
        (instruction.mnemonic != ZYDIS_MNEMONIC_NOP && instruction.mnemonic != ZYDIS_MNEMONIC_INT3))
      return false;
    at += instruction.length;
  }
  return true;
}

// Writes a trampoline's body.
class Mover {
 public:
  uint8_t here() const { return static_cast<uint8_t>(kBodyAt + code_.size()); }

  // False if it cannot be moved.
  bool move(const Decoded& instruction, std::string_view bytes) {
    if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL) return move_call(instruction, bytes);
    if (instruction.has_target()) return move_jump(instruction);
    copy(instruction, bytes);
    return !raises_signal_or_call(instruction);
  }

  void jump(std::string_view opcode, uint64_t target) {
    code_ += opcode;
    code_.append(sizeof(uint32_t), '\0');
    aim(code_.size() - sizeof(uint32_t), target);
  }

  bool finish(ring::Patch& patch) const {
    if (code_.size() > sizeof patch.trampoline.body || distances_.size() > sizeof patch.distances)
      return false;
    std::ranges::copy(kHead, patch.trampoline.head);
    std::ranges::copy(code_, patch.trampoline.body);
    std::ranges::copy(distances_, patch.distances);
    patch.trampoline.pushed_at = pushed_at_;
    return true;
  }

 private:
  // The field is in the last instruction so far.
  void set_distance(size_t field, uint64_t target) {
    const auto distance = static_cast<uint32_t>(target - here());
    std::memcpy(&code_[field], &distance, sizeof distance);
  }

  void aim(size_t field, uint64_t target) {
    set_distance(field, target);
    distances_ += static_cast<char>(kBodyAt + field);
  }

  void copy(const Decoded& instruction, std::string_view bytes) {
    const size_t start = code_.size();
    code_ += bytes;
    if (instruction.is_rip_relative())
      aim(start + instruction.raw.disp.offset, instruction.rip_relative_address());
  }

  bool move_jump(const Decoded& instruction) {
    const bool is_short_branch =
        instruction.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (instruction.opcode & 0xF0) == 0x70;
    if (instruction.mnemonic == ZYDIS_MNEMONIC_JMP) {
      jump("\xE9", instruction.target());
    } else if (is_short_branch || instruction.opcode_map == ZYDIS_OPCODE_MAP_0F) {
      jump(std::string{'\x0F', static_cast<char>(0x80 | (instruction.opcode & 0x0F))}, instruction.target());
    } else {
      return false;
    }
    return true;
  }

  // The callee is given the original return address, by which exceptions find their handlers.
  bool move_call(const Decoded& instruction, std::string_view bytes) {
    constexpr uint8_t kNearCall = 2;
    constexpr char kCallToJump = 0x30;  // in the ModRM byte
    code_ += "\xFF\x35\0\0\0\0"sv;
    set_distance(code_.size() - sizeof(uint32_t), offsetof(Trampoline, resume));
    pushed_at_ = here();
    if (instruction.has_target()) {
      jump("\xE9", instruction.target());
      return true;
    }
    if (instruction.raw.modrm.reg != kNearCall || instruction.base() == Decoded::kRsp) return false;
    std::string changed(bytes);
    changed[instruction.raw.modrm.offset] ^= kCallToJump;
    copy(instruction, changed);
    return true;
  }

  std::string code_;
  std::string distances_;
  uint8_t pushed_at_ = 0;
};

}  // namespace

SkipReason make_patch(std::string_view bytes, uint64_t start, ring::Patch& patch) {
  const size_t kept = bytes.starts_with(kBranchTarget) ? kBranchTarget.size() : 0;
  bytes.remove_prefix(kept);
  if (bytes.size() < Trampoline::kJumpBytes) return skip::kTooShort;
  patch = {.address = start + kept};

  Mover mover;
  size_t size = 0;
  bool goes_on = true;
  while (size < Trampoline::kJumpBytes && goes_on) {
    const Decoded instruction(bytes.substr(size), patch.address + size);
    if (!instruction.is_valid) return skip::kUndecodable;
    patch.trampoline.moved_to[size] = mover.here();
    if (!mover.move(instruction, bytes.substr(size, instruction.length))) return skip::kUnmovable;
    size += instruction.length;
    const bool is_call = instruction.mnemonic == ZYDIS_MNEMONIC_CALL;
    if (is_call && size < Trampoline::kJumpBytes) return skip::kUnmovable;  // it would return into the jump
    goes_on = !is_call && !ends_flow(instruction);
  }
  if (size < Trampoline::kJumpBytes && !is_padding(bytes.substr(size), Trampoline::kJumpBytes - size))
    return skip::kTooShort;
  if (goes_on) {
    patch.trampoline.moved_to[Trampoline::kJumpBytes] = mover.here();
    mover.jump("\xE9", patch.address + size);
  }
  patch.original_size = static_cast<uint8_t>(std::max(size, Trampoline::kJumpBytes));
  std::memcpy(patch.original, bytes.data(), patch.original_size);
  patch.trampoline.displaced_bytes = static_cast<uint8_t>(size);
  patch.trampoline.resume = patch.address + size;
  return mover.finish(patch) ? skip::kNone : skip::kUnmovable;
}

}  // namespace wavelens::binary
