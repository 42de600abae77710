#pragma once

#include <cstdint>
#include <string_view>

#include "probes/gpu/containers.hpp"

namespace wavelens::level_zero {

// Where the functions of one GPU's modules lie. A sample has only the low 32 bits of its address.
class LoadedFunctions {
 public:
  struct Function {
    uint32_t start;
    uint32_t size;
    std::string_view name;
    uint64_t code;
  };

  // From an ELF file whose symbols have their addresses on the GPU. They replace any that lay there before.
  // False if it has none.
  bool add(uint64_t code, std::string_view elf);
  // Null if there is none. It lasts until the next add().
  const Function* find(uint32_t address) const;

 private:
  void add(const Function& function);

  gpu::Vector<Function> functions_;  // sorted
  gpu::NamePool names_;
};

}  // namespace wavelens::level_zero
