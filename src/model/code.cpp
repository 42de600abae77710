#include "model/code.hpp"

#include <charconv>

#include "base/file.hpp"
#include "base/text.hpp"
#include "binary/code/processor.hpp"
#include "format/name_facts.hpp"
#include "format/stalls.hpp"

namespace wavelens::model {
namespace {

void name_instruction(format::Instruction& row, const Code::Place& place, StringPool& strings) {
  row.module = strings.intern(base_name(place.module->path));
  row.address = static_cast<int64_t>(place.address);
  row.function = strings.intern(place.names->function_at(place.address));
  if (const auto frames = place.names->frames_at(place.address); !frames.empty()) {
    row.file = strings.intern(frames.back().file);
    row.line = frames.back().line;
  }
  if (const auto rows = place.names->disassembly_of({place.address, 1}); !rows.empty())
    row.text = strings.intern(rows[0].text);
}

}  // namespace

std::optional<Code::Place> Code::place_of(const format::Location& location) const {
  if (location.kind != format::LocationKind::kCode) return std::nullopt;
  const format::Module& module = addresses.modules[location.module];
  const auto found = names.find(module.id);
  if (found == names.end()) return std::nullopt;
  return Place{&module, &found->second, location.address};
}

std::optional<Code::Place> Code::place_of_node(uint32_t node) const {
  return node == 0 ? std::nullopt : place_of(addresses.locations[addresses.nodes[node].location]);
}

std::vector<format::Disassembly> disassemble(const format::NameIndex& names,
                                             const format::NamedFunction& function) {
  const std::span<const format::Disassembly> kept = names.disassembly_of(function);
  std::vector<format::Disassembly> rows(kept.begin(), kept.end());
  const format::MachineCode* code = function.size == 0 ? nullptr : names.code_starting_at(function.start);
  const std::string_view number = names.fact(format::kMachineFact);
  uint64_t machine = 0;
  std::from_chars(number.begin(), number.end(), machine);
  const binary::Processor* processor = binary::find_processor(machine);
  if (!rows.empty() || code == nullptr || processor == nullptr) return rows;
  for (const binary::Instruction& each : processor->decode(code->bytes, function.start).instructions) {
    const std::string_view bytes =
        std::string_view(code->bytes).substr(each.address - function.start, each.size);
    const std::string text = processor->text(bytes, each.address);
    rows.push_back(
        {each.address, each.size, each.flow, each.target, text.empty() ? "bytes " + to_hex(bytes) : text});
  }
  return rows;
}

const format::Disassembly* instruction_at(std::span<const format::Disassembly> code, uint64_t address) {
  const auto after = std::ranges::upper_bound(code, address, {}, &format::Disassembly::address);
  if (after == code.begin() || address - std::prev(after)->address >= std::prev(after)->size) return nullptr;
  return &*std::prev(after);
}

void take_costs(Run& run, Code& code) {
  const StringId samples = run.strings.intern(format::instruction_metric::kSamples);
  for (const Metric& metric : run.metrics) {
    if (metric.name == format::kGpuSamples) continue;  // its instructions say the same, and more
    const StringId name = run.strings.intern(metric.name);
    for (const StackTotal& total : metric.totals) {
      code.costs.push_back({total.stack, name, total.value});
      if (metric.name == format::kCpuTime) code.costs.push_back({total.stack, samples, total.samples});
    }
  }
  for (format::Instruction& row : run.instructions) {
    const std::optional<Code::Place> place = row.function == 0 ? code.place_of_node(row.stack) : std::nullopt;
    if (!place) continue;
    code.costs.push_back({row.stack, row.metric, row.value});
    name_instruction(row, *place, run.strings);
  }
}

AllInstructions::AllInstructions(const Run& run) : run_(run) {
  if (!run.code) return;
  for (const Code::Cost& cost : run.code->costs) {
    const std::optional<Code::Place> place = run.code->place_of_node(cost.node);
    if (place && !place->is_gpu()) cpu_costs_.push_back(&cost);
  }
}

AllInstructions::Row AllInstructions::row(size_t index) {
  const StringPool& strings = run_.strings;
  if (index < run_.instructions.size()) {
    const format::Instruction& row = run_.instructions[index];
    return {strings[row.module], strings[row.function], row.address,
            strings[row.text],   strings[row.file],     row.line,
            row.stack,           strings[row.metric],   row.value};
  }
  const Code::Cost& cost = *cpu_costs_[index - run_.instructions.size()];
  const Code::Place place = run_.code->place_of_node(cost.node).value_or(Code::Place());
  const format::NamedFunction function = place.names->function_around(place.address);
  const auto [code, is_new] = functions_.try_emplace({place.names, function.start});
  if (is_new) code->second = disassemble(*place.names, function);
  const format::Disassembly* instruction = instruction_at(code->second, place.address);
  const auto frames = place.names->frames_at(place.address);
  return {base_name(place.module->path),
          frames.empty() ? function.name : frames[0].function,
          static_cast<int64_t>(instruction == nullptr ? place.address : instruction->address),
          instruction == nullptr ? std::string_view() : instruction->text,
          frames.empty() ? std::string_view() : frames.back().file,
          frames.empty() ? 0 : frames.back().line,
          run_.code->stacks[cost.node],
          strings[cost.metric],
          cost.value};
}

}  // namespace wavelens::model
