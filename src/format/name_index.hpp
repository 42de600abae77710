#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "format/names.hpp"

namespace wavelens::format {

struct NamedFrame {
  std::string_view function;
  std::string_view file;
  uint32_t line = 0;
  uint64_t loop = 0;  // as in AddressFrame
};

struct NamedLoop {
  uint64_t header = 0;
  uint32_t frame = 0;
  std::string_view file;
  uint32_t line = 0;
};

struct NamedFunction {
  uint64_t start = 0;
  uint64_t size = 0;
  std::string_view name;
};

// All the chunks of one module's names, ready for look-ups. Views that it returns live as long as it does.
class NameIndex {
 public:
  NameIndex() = default;
  NameIndex(NameIndex&&) = default;
  NameIndex& operator=(NameIndex&&) = default;

  void add(Names names);

  // Outermost first. Empty if the address was never sealed.
  std::span<const NamedFrame> frames_at(uint64_t address) const;
  // The name of the sealed function that covers the address, or an empty one.
  std::string_view function_at(uint64_t address) const;
  // Of size 0 if none does.
  NamedFunction function_around(uint64_t address) const;
  // Outermost first.
  std::vector<NamedLoop> loops_at(uint64_t address) const;
  std::span<const Disassembly> disassembly_of(const NamedFunction& function) const;
  const SourceFile* source(std::string_view path) const;
  const MachineCode* code_starting_at(uint64_t address) const;
  std::string_view fact(std::string_view key) const;

 private:
  std::deque<Names> chunks_;
  std::unordered_map<uint64_t, std::vector<NamedFrame>> frames_;
  std::map<uint64_t, NamedFunction> functions_;
  std::unordered_map<uint64_t, std::pair<NamedLoop, uint64_t>> loops_;  // with the parent's header
  std::unordered_map<std::string_view, const SourceFile*> sources_;
  std::unordered_map<uint64_t, const MachineCode*> code_;
  std::unordered_map<std::string_view, std::string_view> facts_;
};

}  // namespace wavelens::format
