#include "model/path_builder.hpp"

#include <fmt/core.h>

#include "base/file.hpp"
#include "model/python_folding.hpp"

namespace wavelens::model {

constexpr std::string_view kGeneratedCode = "[jit]";

std::string loop_name(const format::NamedLoop& loop) {
  return loop.line == 0 ? fmt::format("loop at {:#x}", loop.header)
                        : fmt::format("loop at {}:{}", base_name(loop.file), loop.line);
}

void PathBuilder::add_module(const format::Module& module, const NamesByModule& names) {
  const bool is_python = module.kind == format::ModuleKind::kPython;
  std::string_view name = is_python ? python_module_name(module.path) : base_name(module.path);
  if (module.kind == format::ModuleKind::kJit) name = kGeneratedCode;
  Module& added = modules_.emplace_back(Module{strings_.intern(name.empty() ? module.id : name)});
  if (is_python) added.python_file = module.path.empty() ? added.name : strings_.intern(module.path);
  if (const auto found = names.find(module.id); found != names.end()) added.names = &found->second;
  if (module.kind == format::ModuleKind::kGpuCode) added.kind = FrameKind::kGpu;
  has_python_ |= is_python;
}

FrameId PathBuilder::named_frame(const format::Location& row, const std::vector<std::string>& texts) {
  const bool is_known = static_cast<size_t>(row.frame_kind) < std::size(format::kFrameKindNames);
  const Function function{strings_.intern(row.name == 0 ? "[unnamed]" : std::string_view(texts[row.name])),
                          strings_.intern(base_name(texts[row.module]))};
  return frame(is_known ? row.frame_kind : FrameKind::kNative, function, strings_.intern(texts[row.file]),
               static_cast<uint32_t>(row.address));
}

FrameId PathBuilder::frame(FrameKind kind, const Function& function, StringId file, uint32_t line,
                           FrameId loop) {
  const auto [function_id, is_new_function] =
      function_ids_.intern(function.name, function.module, paths_.functions.size());
  if (is_new_function) paths_.functions.push_back(function);
  const auto count_line = [&](const auto& interned) {
    line_count_ += interned.second;
    return interned.first;
  };
  auto line_id = count_line(line_ids_.intern(file, line, line_count_));
  if (loop != 0) line_id = count_line(looped_line_ids_.intern(line_id, loop, line_count_));
  const auto [id, is_new] =
      frame_ids_[static_cast<size_t>(kind)].intern(function_id, line_id, paths_.frames.size());
  if (is_new) paths_.frames.push_back({function_id, file, line, kind, loop});
  return id;
}

// A compiler may move an instruction into a loop from outside the function that the loop is written in.
std::vector<FrameId> PathBuilder::loops_by_frame(const Module& module, uint64_t address) {
  const std::span<const format::NamedFrame> sealed = module.names->frames_at(address);
  std::vector<FrameId> loops(sealed.size());
  size_t outer_place = 0;
  for (const format::NamedLoop& loop : module.names->loops_at(address)) {
    size_t place = std::clamp<size_t>(loop.frame, outer_place, sealed.size() - 1);
    while (place > outer_place && sealed[place].file != loop.file) --place;
    loops[place] = frame(FrameKind::kLoop, {strings_.intern(loop_name(loop)), module.name},
                         strings_.intern(loop.file), loop.line, loops[place]);
    outer_place = place;
  }
  return loops;
}

void PathBuilder::append_code_frames(const Module& module, uint64_t address, std::vector<FrameId>& frames) {
  const auto function = [&](std::string_view name) -> Function {
    if (name.empty() && module.names != nullptr) name = module.names->function_at(address);
    if (!name.empty()) return {strings_.intern(name), module.name};
    // Generated code has no unwind entries to tell where its functions begin.
    if (strings_[module.name] == kGeneratedCode) return {module.name, module.name};
    return {strings_.intern(fmt::format("{}+{:#x}", strings_[module.name], address)), module.name};
  };
  const auto sealed =
      module.names == nullptr ? std::span<const format::NamedFrame>() : module.names->frames_at(address);
  if (sealed.empty()) return frames.push_back(frame(module.kind, function("")));
  const std::vector<FrameId> loops =
      sealed[0].loop == 0 ? std::vector<FrameId>() : loops_by_frame(module, address);
  for (size_t i = 0; i < sealed.size(); ++i) {
    frames.push_back(frame(i == 0 ? module.kind : FrameKind::kInline, function(sealed[i].function),
                           strings_.intern(sealed[i].file), sealed[i].line, loops.empty() ? 0 : loops[i]));
  }
}

std::vector<bool> PathBuilder::interpreter_frames() const {
  std::vector<bool> marks(paths_.frames.size());
  for (size_t i = 1; i < marks.size() && has_python_; ++i) {
    const Function& function = paths_.functions[paths_.frames[i].function];
    marks[i] = paths_.frames[i].kind != FrameKind::kPython &&
               is_interpreter_function(strings_[function.module], strings_[function.name]);
  }
  return marks;
}

// What is inlined into the evaluation loop works for the Python frames below it, and did not call them.
StackId PathBuilder::without_inlined_leaves(StackId stack) const {
  while (paths_.frames[paths_.nodes[stack].frame].kind == FrameKind::kInline)
    stack = paths_.nodes[stack].parent;
  return stack;
}

PathBuilder::Expansion PathBuilder::expand_locations(const format::Batch& rows) {
  Expansion expansion;
  std::vector<FrameId>& frames = expansion.frames;
  for (const format::Location& row : rows.locations) {
    const std::string_view name = rows.strings[row.name];
    if (row.kind == format::LocationKind::kNamed) {
      frames.push_back(named_frame(row, rows.strings));
    } else if (row.kind == format::LocationKind::kLabel) {
      frames.push_back(frame(FrameKind::kLabel, {strings_.intern(name), 0}));
    } else if (const Module& module = modules_[row.module]; row.kind == format::LocationKind::kPython) {
      frames.push_back(frame(FrameKind::kPython,
                             {strings_.intern(name.empty() ? "<unnamed>" : name), module.name},
                             module.python_file, static_cast<uint32_t>(row.address)));
    } else {
      append_code_frames(module, row.address, frames);
    }
    expansion.starts.push_back(frames.size());
  }
  return expansion;
}

std::vector<StackId> PathBuilder::build(const format::Batch& rows, const NamesByModule& names,
                                        bool keeps_interpreter) {
  for (const format::Module& module : rows.modules) add_module(module, names);
  const Expansion expansion = expand_locations(rows);
  const std::vector<bool> is_machinery = interpreter_frames();
  PairIds stack_ids;
  const auto extend = [&](StackId stack, uint32_t location, bool folds) {
    for (size_t at = expansion.starts[location]; at < expansion.starts[location + 1]; ++at) {
      const FrameId frame = expansion.frames[at];
      if (folds && is_machinery[frame]) continue;
      const auto [id, is_new] = stack_ids.intern(stack, frame, paths_.nodes.size());
      if (is_new) paths_.nodes.push_back({stack, frame, paths_.nodes[stack].length + 1});
      stack = id;
    }
    return stack;
  };
  // A path with no Python frame, as when the interpreter starts, keeps all of its own. It may yet be the
  // beginning of one that has, so it is made both ways.
  const bool folds = has_python_ && !keeps_interpreter;
  std::vector<StackId> stacks(rows.nodes.size());
  std::vector<StackId> folded(folds ? rows.nodes.size() : 0);
  std::vector<bool> has_python_frame(rows.nodes.size());
  for (size_t i = 1; i < rows.nodes.size(); ++i) {
    const auto [parent, location] = rows.nodes[i];
    const bool is_python = rows.locations[location].kind == format::LocationKind::kPython;
    has_python_frame[i] = has_python_frame[parent] || is_python;
    if (folds) folded[i] = extend(folded[parent], location, true);
    const StackId callers = is_python ? without_inlined_leaves(stacks[parent]) : stacks[parent];
    stacks[i] = folds && has_python_frame[i] ? folded[i] : extend(callers, location, false);
  }
  return stacks;
}

}  // namespace wavelens::model
