// The processors whose code we decode ourselves.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "binary/byte_reader.hpp"
#include "binary/code/function_code.hpp"

namespace wavelens::binary {

// What is loaded at an address, up to the end of its segment.
using Memory = std::function<std::string_view(uint64_t address)>;

struct Processor {
  // Bytes that are no instruction become ones that lead on.
  FunctionCode (*decode)(std::string_view bytes, uint64_t start);
  // `bytes` are those that `code` came from.
  void (*find_tables)(std::string_view bytes, const Memory& memory, FunctionCode& code);
  // Of the instruction that the bytes begin with. Empty if it is not known.
  std::string (*text)(std::string_view bytes, uint64_t address);
};

extern const Processor kX86Processor;
extern const Processor kArmProcessor;

// By ELF's number for it. Null for any other.
const Processor* find_processor(uint64_t machine);

// Of 1 to 8 bytes, little-endian. Adding it to an address wraps.
inline uint64_t signed_number(std::string_view bytes) {
  const size_t unused_bits = 64 - 8 * bytes.size();
  const uint64_t number = ByteReader(bytes, false).fixed(bytes.size());
  return static_cast<uint64_t>(static_cast<int64_t>(number << unused_bits) >> unused_bits);
}

// A table's entries become addresses of the function, or the table ends. It need not end at one outside the
// function if its length is known: that is a case which was moved to the cold part.
struct JumpTable {
  uint64_t address = 0;
  uint64_t entry_size = 0;
  bool is_signed = false;
  uint64_t base = 0;
  uint64_t shift = 0;
  std::optional<uint64_t> length;

  std::vector<uint64_t> targets(const Memory& memory, const FunctionCode& code) const;
};

}  // namespace wavelens::binary
