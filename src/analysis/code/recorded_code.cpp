#include <algorithm>

#include "analysis/code/draft.hpp"
#include "base/file.hpp"
#include "format/name_facts.hpp"
#include "model/code.hpp"

namespace wavelens::analysis {
namespace {

using model::Code;

constexpr const char* kNoCodeNote =
    "Only the addresses that were hit are listed: a recording keeps the code of the functions that have the "
    "most "
    "samples. For all of it, give annotate the binary in place of the recording.";

// Several builds may have one name, and their addresses do not compare. The one with the most cost counts.
std::vector<std::optional<Code::Place>> places_in(const model::Run& run, const CodeFunction& function) {
  const Code& code = *run.code;
  std::vector<std::optional<Code::Place>> places(code.addresses.locations.size());
  std::map<const format::Module*, int64_t> by_build;
  for (size_t i = 0; i < places.size(); ++i) {
    const std::optional<Code::Place> place = code.place_of(code.addresses.locations[i]);
    if (!place || base_name(place->module->path) != function.module) continue;
    if (place->names->function_at(place->address) != function.name) continue;
    places[i] = place;
    by_build.try_emplace(place->module);
  }
  if (by_build.size() <= 1) return places;
  for (const Code::Cost& cost : code.costs) {
    const std::optional<Code::Place>& place = places[code.addresses.nodes[cost.node].location];
    if (place && run.strings[cost.metric] == function.metric)
      model::add_to(by_build[place->module], cost.value);
  }
  const auto chosen = std::ranges::max_element(by_build, {}, [](const auto& entry) { return entry.second; });
  for (std::optional<Code::Place>& place : places) {
    if (place && place->module != chosen->first) place.reset();
  }
  return places;
}

// A function may be in several pieces: its cold part, and copies for constant arguments.
std::vector<format::Disassembly> code_of(const format::NameIndex& names,
                                         const std::vector<uint64_t>& addresses) {
  std::map<uint64_t, format::Disassembly> rows;
  std::set<uint64_t> starts;
  for (const uint64_t address : addresses) {
    const format::NamedFunction piece = names.function_around(address);
    if (starts.insert(piece.start).second) {
      for (format::Disassembly& row : model::disassemble(names, piece)) rows[row.address] = std::move(row);
    }
    const auto after = rows.upper_bound(address);
    if (after == rows.begin() || address - std::prev(after)->first >= std::prev(after)->second.size)
      rows[address] = {address, 1};
  }
  std::vector<format::Disassembly> code;
  code.reserve(rows.size());
  for (auto& [address, row] : rows) code.push_back(std::move(row));
  return code;
}

// What lies below a recursive call belongs to the outermost one.
void add_costs(const model::Run& run, const CodeFunction& function,
               const std::vector<Draft::Instruction*>& by_location) {
  const Code& code = *run.code;
  const std::vector<format::Node>& nodes = code.addresses.nodes;
  std::vector<Draft::Instruction*> callers(nodes.size());
  for (size_t id = 1; id < nodes.size(); ++id) {
    const uint32_t parent = nodes[id].parent;
    if (parent != 0)
      callers[id] = callers[parent] != nullptr ? callers[parent] : by_location[nodes[parent].location];
  }
  for (const Code::Cost& cost : code.costs) {
    if (cost.node == 0) continue;
    if (Draft::Instruction* own = by_location[nodes[cost.node].location]) {
      model::add_to(own->values[cost.metric], cost.value);
    } else if (callers[cost.node] != nullptr && run.strings[cost.metric] == function.metric) {
      model::add_to(callers[cost.node]->in_calls, cost.value);
    }
  }
}

void name_callee(format::Disassembly& row, const format::NameIndex& names, std::string_view caller) {
  const std::string_view callee = row.target == 0 ? "" : names.function_at(row.target);
  if (!callee.empty() && (callee != caller || row.flow == format::ControlFlow::kCall) &&
      row.text.find('`') == row.text.npos)
    row.text.append(" <").append(callee).append(">");
}

}  // namespace

Draft recorded_code(const model::Run& run, const CodeFunction& function) {
  const std::vector<std::optional<Code::Place>> places = places_in(run, function);
  const format::NameIndex* names = nullptr;
  std::vector<uint64_t> addresses;
  for (const std::optional<Code::Place>& place : places) {
    if (!place) continue;
    names = place->names;
    addresses.push_back(place->address);
  }
  Draft draft;
  if (names == nullptr) return draft;
  const std::vector<format::Disassembly> code = code_of(*names, addresses);
  uint64_t named = 0;  // an instruction that is like the one before it has no names of its own
  for (const format::Disassembly& row : code) {
    if (!names->frames_at(row.address).empty()) named = row.address;
    const auto frames = names->frames_at(named);
    draft.instructions.push_back({row, true, {frames.begin(), frames.end()}, names->loops_at(named)});
    name_callee(draft.instructions.back().code, *names, function.name);
  }
  std::vector<Draft::Instruction*> by_location(places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    const std::optional<Code::Place>& place = places[i];
    const format::Disassembly* row = place ? model::instruction_at(code, place->address) : nullptr;
    if (row != nullptr) by_location[i] = &draft.instructions[row - code.data()];
  }
  add_costs(run, function, by_location);

  if (const std::string_view fault = names->fact(format::kDisassemblyFaultFact); !fault.empty()) {
    draft.notes.push_back("There is no assembly, and there are no loops: " + std::string(fault));
  } else if (std::ranges::all_of(code, &std::string::empty, &format::Disassembly::text)) {
    draft.notes.emplace_back(kNoCodeNote);
  }
  return draft;
}

}  // namespace wavelens::analysis
