#include "binary/code/processor.hpp"

#include <elf.h>

#include "binary/addresses.hpp"
#include "binary/byte_reader.hpp"

namespace wavelens::binary {

const Processor* find_processor(uint64_t machine) {
  if (machine == EM_X86_64) return &kX86Processor;
  return machine == EM_AARCH64 ? &kArmProcessor : nullptr;
}

std::vector<uint64_t> JumpTable::targets(const Memory& memory, const FunctionCode& code) const {
  constexpr uint64_t kLongest = 4096;
  std::vector<uint64_t> found;
  ByteReader in(memory(address), false);
  for (uint64_t left = std::min(length.value_or(kLongest), kLongest); left > 0; --left) {
    const std::string_view bytes = in.take(entry_size);
    if (in.failed()) break;
    const uint64_t entry = is_signed ? signed_number(bytes) : ByteReader(bytes, false).fixed(entry_size);
    const uint64_t target = base + (entry << shift);
    if (code.index_of(target)) {
      found.push_back(target);
    } else if (!length) {
      break;
    }
  }
  sort_and_deduplicate(found);
  return found;
}

}  // namespace wavelens::binary
