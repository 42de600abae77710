// Other tools give the text of each instruction, and so far only of AMD's GPUs does that tell its flow.
#include "analysis/code/draft.hpp"
#include "binary/code/gpu_disassembly.hpp"
#include "model/numbers.hpp"

namespace wavelens::analysis {
namespace {

std::vector<format::NamedFrame> frames_of(const model::Run& run, const format::Instruction& row) {
  std::vector<format::NamedFrame> frames;
  for (model::StackId stack = row.stack; stack != 0; stack = run.paths.nodes[stack].parent) {
    const model::FrameId id = run.paths.nodes[stack].frame;
    const model::Frame& frame = run.paths.frames[id];
    if (frame.kind == model::FrameKind::kLoop) continue;
    frames.insert(frames.begin(), {run.function_of(id), run.strings[frame.file], frame.line});
    if (frame.kind != model::FrameKind::kInline) break;
  }
  if (frames.empty()) frames.push_back({run.strings[row.function]});
  if (row.line != 0) frames.back() = {frames.back().function, run.strings[row.file], row.line};
  return frames;
}

// Only a list that has every instruction has a graph.
bool is_whole(const Draft& draft) {
  constexpr uint64_t kLongestInstruction = 20;
  return std::ranges::adjacent_find(draft.instructions, [](const auto& a, const auto& b) {
           return !a.has_address || a.code.text.empty() ||
                  b.code.address - a.code.address > kLongestInstruction;
         }) == draft.instructions.end();
}

void add_loops(Draft& draft) {
  binary::GpuDisassembly code;
  format::Names names;
  std::vector<uint64_t> addresses;
  std::map<std::string_view, format::StringId> ids{{"", 0}};
  std::vector<std::string_view> texts{""};
  const auto id_of = [&](std::string_view text) {
    if (ids.try_emplace(text, texts.size()).second) texts.push_back(text);
    return ids[text];
  };
  // Structure takes address 0 to mean none, and some tools count from it.
  constexpr uint64_t kShift = 1 << 20;
  for (const Draft::Instruction& each : draft.instructions) {
    const uint64_t address = addresses.emplace_back(each.code.address + kShift);
    code.rows.push_back({address, 0, each.code.flow, each.code.target + kShift});
    for (const format::NamedFrame& frame : each.frames)
      names.frames.push_back({address, id_of(frame.function), id_of(frame.file), frame.line});
  }
  const binary::Range range{addresses.front(), addresses.back() - addresses.front() + 1};
  binary::Structure(addresses, {range}, {}, {[&](binary::Range) { return code.code_of(range); }}, {})
      .finish(names);

  std::map<uint64_t, format::Loop> loops;
  for (const format::Loop& loop : names.loops) loops[loop.header] = loop;
  size_t first_frame = 0;
  for (Draft::Instruction& each : draft.instructions) {
    for (uint64_t header = names.frames[first_frame].loop; header != 0; header = loops[header].parent) {
      const format::Loop& loop = loops[header];
      each.loops.insert(each.loops.begin(), {header - kShift, loop.frame, texts[loop.file], loop.line});
    }
    first_frame += each.frames.size();
  }
}

}  // namespace

Draft imported_code(const model::Run& run, const CodeFunction& function) {
  Draft draft;
  std::map<std::tuple<int64_t, model::StringId, model::StringId, uint32_t>, size_t> places;
  for (const format::Instruction& row : run.instructions) {
    if (run.strings[row.function] != function.name || run.strings[row.module] != function.module) continue;
    const auto key = row.address < 0 ? std::tuple(row.address, row.text, row.file, row.line)
                                     : std::tuple(row.address, row.text, 0U, 0U);
    const auto [place, is_new] = places.try_emplace(key, draft.instructions.size());
    if (is_new) {
      format::Disassembly code{.address = static_cast<uint64_t>(row.address),
                               .text = std::string(run.strings[row.text])};
      if (row.address >= 0) binary::find_amd_flow(code);
      draft.instructions.push_back({std::move(code), row.address >= 0, frames_of(run, row)});
    }
    model::add_to(draft.instructions[place->second].values[row.metric], row.value);
  }
  std::ranges::stable_sort(draft.instructions, {},
                           [](const Draft::Instruction& each) { return each.code.address; });
  const auto share_address = [](const auto& a, const auto& b) {
    return a.has_address && a.code.address == b.code.address;
  };
  if (std::ranges::adjacent_find(draft.instructions, share_address) != draft.instructions.end()) {
    for (Draft::Instruction& each : draft.instructions) each.code.flow = format::ControlFlow::kNext;
    draft.notes.emplace_back(
        "The files hold several builds of this kernel, whose instructions are mixed here. Open one folder at "
        "a time.");
  } else if (draft.instructions.size() > 1 && is_whole(draft)) {
    add_loops(draft);
  } else {
    draft.notes.emplace_back(
        "The files do not have every instruction with its address, so no loops are shown.");
  }
  return draft;
}

}  // namespace wavelens::analysis
