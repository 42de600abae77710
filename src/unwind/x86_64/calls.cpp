#include <cstring>

#include "unwind/x86_64/arch.hpp"

namespace wavelens::unwind::arch {
namespace {

constexpr uint8_t kDirectCall = 0xE8;
constexpr uint8_t kDirectJump = 0xE9;
constexpr uint8_t kIndirectGroup = 0xFF;  // the next byte tells a call from a jump
constexpr uint8_t kEndBranch[] = {0xF3, 0x0F, 0x1E, 0xFA};
constexpr unsigned kLongestCall = 7;

// The length of the indirect call that starts at `code`, or 0 if it is something else.
unsigned indirect_call_length(const uint8_t* code) {
  if (code[0] != kIndirectGroup || (code[1] >> 3 & 7) != 2) return 0;
  const unsigned mode = code[1] >> 6;
  const bool has_index_byte = mode != 3 && (code[1] & 7) == 4;
  const unsigned base = (has_index_byte ? code[2] : code[1]) & 7;
  const bool has_long_offset = mode == 2 || (mode == 0 && base == 5);
  return 2 + has_index_byte + (mode == 1) + (has_long_offset ? 4 : 0);
}

const uint8_t* past_prefixes(const uint8_t* code) {
  constexpr uint8_t kBoundsPrefix = 0xF2;
  if (std::memcmp(code, kEndBranch, sizeof kEndBranch) == 0) code += sizeof kEndBranch;
  return code + (*code == kBoundsPrefix);
}

}  // namespace

Call call_before(Memory& memory, uint64_t address) {
  uint8_t code[kLongestCall + 1] = {};
  if (!memory.read(address - kLongestCall, code, kLongestCall)) return {};
  if (code[kLongestCall - 5] == kDirectCall) {
    int32_t distance = 0;
    std::memcpy(&distance, code + kLongestCall - 4, sizeof distance);
    return {true, address + distance};
  }
  for (unsigned length = 2; length <= kLongestCall; ++length) {
    if (indirect_call_length(code + kLongestCall - length) == length) return {true, 0};
  }
  return {};
}

uint64_t locals_made_at(Memory& memory, uint64_t function) {
  constexpr uint8_t kShortSubtraction = 0x83;
  constexpr uint8_t kLongSubtraction = 0x81;
  uint8_t code[64];
  if (!memory.read(function, code, sizeof code)) return 0;
  for (const uint8_t* next = code; next + 7 <= code + sizeof code && *next != kDirectCall; ++next) {
    if (next[0] != 0x48 || next[2] != 0xEC) continue;  // of 64 bits, and from rsp
    int32_t bytes = 0;
    if (next[1] == kShortSubtraction) bytes = next[3] < 0x80 ? next[3] : 0;
    if (next[1] == kLongSubtraction) std::memcpy(&bytes, next + 3, sizeof bytes);
    if (bytes > 0 && bytes % 8 == 0) return bytes;
  }
  return 0;
}

bool is_unmarked_stack_bottom(Memory& memory, uint64_t address) {
  constexpr uint8_t kEndContext[] = {0x48, 0x89, 0xDC, 0x48, 0x8B, 0x3C, 0x24};  // rsp = rbx; rdi = *rsp
  constexpr uint8_t kEndThread[] = {0x89, 0xC7, 0x31, 0xC0, 0xB0, 0x3C, 0x0F};   // exit(eax)
  uint8_t code[sizeof kEndBranch + 1 + sizeof kEndContext];
  if (!memory.read(address, code, sizeof code)) return false;
  const uint8_t* next = past_prefixes(code);
  return std::memcmp(next, kEndContext, sizeof kEndContext) == 0 ||
         std::memcmp(next, kEndThread, sizeof kEndThread) == 0;
}

uint64_t past_plt(Memory& memory, uint64_t address) {
  constexpr uint8_t kThroughNearbyWord = 0x25;
  uint8_t code[12];
  if (!memory.read(address, code, sizeof code)) return address;
  const uint8_t* next = past_prefixes(code);
  if (next[0] != kIndirectGroup || next[1] != kThroughNearbyWord) return address;
  int32_t distance = 0;
  std::memcpy(&distance, next + 2, sizeof distance);
  uint64_t target = 0;
  return memory.read_word(address + (next + 6 - code) + distance, target) ? target : address;
}

bool is_jump_stub(Memory& memory, uint64_t address) {
  uint8_t code[8];
  if (!memory.read(address, code, sizeof code)) return false;
  const uint8_t* next = past_prefixes(code);
  return next[0] == kDirectJump || (next[0] == kIndirectGroup && (next[1] >> 3 & 7) == 4);
}

}  // namespace wavelens::unwind::arch
