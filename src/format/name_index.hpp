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
  const SourceFile* source(std::string_view path) const;
  const MachineCode* code_starting_at(uint64_t address) const;
  std::string_view fact(std::string_view key) const;

 private:
  struct Function {
    uint64_t size;
    std::string_view name;
  };

  std::deque<Names> chunks_;
  std::unordered_map<uint64_t, std::vector<NamedFrame>> frames_;
  std::map<uint64_t, Function> functions_;
  std::unordered_map<std::string_view, const SourceFile*> sources_;
  std::unordered_map<uint64_t, const MachineCode*> code_;
  std::unordered_map<std::string_view, std::string_view> facts_;
};

}  // namespace wavelens::format
