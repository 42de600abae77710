// A function's instructions, as far as its control flow needs them. The same for every processor.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "format/names.hpp"

namespace wavelens::binary {

using Flow = format::ControlFlow;

struct Instruction {
  uint64_t address = 0;
  uint64_t target = 0;  // 0 if it has none that is fixed
  uint8_t size = 0;
  Flow flow = Flow::kNext;
  bool is_padding = false;
};

struct FunctionCode {
  std::vector<Instruction> instructions;             // by address
  std::map<uint64_t, std::vector<uint64_t>> tables;  // where each indirect jump may lead, by its address

  // Of the instruction that begins exactly there.
  std::optional<size_t> index_of(uint64_t address) const {
    const auto found = std::ranges::lower_bound(instructions, address, {}, &Instruction::address);
    if (found == instructions.end() || found->address != address) return std::nullopt;
    return found - instructions.begin();
  }
};

}  // namespace wavelens::binary
