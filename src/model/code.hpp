// What a run's call paths leave out: the address of each cost, and the code there.
#pragma once

#include <optional>
#include <span>

#include "model/path_builder.hpp"
#include "model/run.hpp"

namespace wavelens::model {

class Code {
 public:
  struct Cost {
    uint32_t node = 0;  // of `addresses`
    StringId metric = 0;
    int64_t value = 0;
  };

  // Where a path of addresses ends, if that is in machine code.
  struct Place {
    const format::Module* module = nullptr;
    const format::NameIndex* names = nullptr;
    uint64_t address = 0;  // of a byte in the instruction

    bool is_gpu() const { return module->kind == format::ModuleKind::kGpuCode; }
  };

  std::optional<Place> place_of(const format::Location& location) const;
  std::optional<Place> place_of_node(uint32_t node) const;

  format::Batch addresses;      // see AddressTree
  std::vector<StackId> stacks;  // by node
  NamesByModule names;
  // Over the whole run. A GPU's have the metrics of an Instruction, and the others the run's.
  std::vector<Cost> costs;
};

// The function's instructions, or none if the recording lacks its code. One that is not known has its bytes
// as text.
std::vector<format::Disassembly> disassemble(const format::NameIndex& names,
                                             const format::NamedFunction& function);

// The one of them that holds the byte, or null.
const format::Disassembly* instruction_at(std::span<const format::Disassembly> code, uint64_t address);

// Takes the run's totals and instructions while their stacks are still nodes of `code.addresses`. Names the
// instructions that have only an address.
void take_costs(Run& run, Code& code);

// The run's instructions, and a row for each cost on a CPU. It keeps the text that those refer to.
class AllInstructions {
 public:
  struct Row {
    std::string_view module;
    std::string_view function;
    int64_t address = -1;
    std::string_view text;
    std::string_view file;
    uint32_t line = 0;
    StackId stack = 0;
    std::string_view metric;
    int64_t value = 0;
  };

  explicit AllInstructions(const Run& run);

  size_t size() const { return run_.instructions.size() + cpu_costs_.size(); }
  Row row(size_t index);

 private:
  const Run& run_;
  std::vector<const Code::Cost*> cpu_costs_;
  std::map<std::pair<const format::NameIndex*, uint64_t>, std::vector<format::Disassembly>> functions_;
};

}  // namespace wavelens::model
