#include "model/path_builder.hpp"

#include <fmt/core.h>

#include "base/file.hpp"
#include "model/python_folding.hpp"

namespace wavelens::model {

constexpr std::string_view kGeneratedCode = "[jit]";

PathBuilder::PathBuilder(StringPool& strings, CallPaths& paths) : strings_(strings), paths_(paths) {
  add_node(0, add_label(kMissingStackLabel));
}

std::vector<uint32_t> PathBuilder::add(const format::Batch& batch) {
  std::vector<uint32_t> modules;
  modules.reserve(batch.modules.size());
  for (const format::Module& module : batch.modules) modules.push_back(add_module(module));

  // A location of a kind that we do not know is left out of its paths.
  std::vector<uint32_t> locations(batch.locations.size(), kNone);
  for (size_t i = 0; i < locations.size(); ++i) {
    const format::Location& row = batch.locations[i];
    if (row.kind == format::LocationKind::kCode) locations[i] = add_code(modules[row.module], row.address);
    if (row.kind == format::LocationKind::kLabel) locations[i] = add_label(batch.strings[row.name]);
    if (row.kind == format::LocationKind::kPython)
      locations[i] = add_python(modules[row.module], batch.strings[row.name], row.address);
    if (row.kind == format::LocationKind::kNamed) locations[i] = add_named(row, batch.strings);
  }

  std::vector<uint32_t> ids(batch.nodes.size());
  for (size_t i = 1; i < ids.size(); ++i) {
    const uint32_t parent = ids[batch.nodes[i].parent];
    const uint32_t location = locations[batch.nodes[i].location];
    ids[i] = location == kNone ? parent : add_node(parent, location);
  }
  return ids;
}

uint32_t PathBuilder::add_module(const format::Module& module) {
  const auto [entry, is_new] = module_ids_.try_emplace(module.id, modules_.size());
  if (!is_new) return entry->second;
  const bool is_python = module.kind == format::ModuleKind::kPython;
  std::string_view name = is_python ? python_module_name(module.path) : base_name(module.path);
  if (module.kind == format::ModuleKind::kJit) name = kGeneratedCode;
  const StringId name_id = strings_.intern(name.empty() ? module.id : name);
  modules_.push_back({module.id,
                      name_id,
                      !is_python            ? 0
                      : module.path.empty() ? name_id
                                            : strings_.intern(module.path),
                      {}});
  has_python_ |= is_python;
  return entry->second;
}

uint32_t PathBuilder::add_code(uint32_t module, uint64_t address) {
  const auto [entry, is_new] = modules_[module].locations.try_emplace(address, locations_.size());
  if (is_new) locations_.push_back({module, 0, address});
  return entry->second;
}

uint32_t PathBuilder::add_python(uint32_t module, std::string_view function, uint64_t line) {
  const StringId name = strings_.intern(function.empty() ? "<unnamed>" : function);
  const auto [entry, is_new] = modules_[module].locations.try_emplace(
      uint64_t{name} << 32 | static_cast<uint32_t>(line), locations_.size());
  if (is_new) locations_.push_back({module, name, line});
  return entry->second;
}

uint32_t PathBuilder::add_label(std::string_view label) {
  const auto [entry, is_new] = label_ids_.try_emplace(strings_.intern(label), locations_.size());
  if (is_new) locations_.push_back({kNone, entry->first, 0});
  return entry->second;
}

uint32_t PathBuilder::add_named(const format::Location& row, const std::vector<std::string>& texts) {
  const bool is_known = static_cast<size_t>(row.frame_kind) < std::size(format::kFrameKindNames);
  const Function function{strings_.intern(row.name == 0 ? "[unnamed]" : std::string_view(texts[row.name])),
                          strings_.intern(base_name(texts[row.module]))};
  const FrameId named = frame(is_known ? row.frame_kind : FrameKind::kNative, function,
                              strings_.intern(texts[row.file]), static_cast<uint32_t>(row.address));
  const auto [entry, is_new] = named_ids_.try_emplace(named, locations_.size());
  if (is_new) locations_.push_back({.named = named});
  return entry->second;
}

uint32_t PathBuilder::add_node(uint32_t parent, uint32_t location) {
  const auto [id, is_new] = node_ids_.intern(parent, location, nodes_.size());
  if (is_new) nodes_.push_back({parent, location});
  return id;
}

FrameId PathBuilder::frame(FrameKind kind, const Function& function, StringId file, uint32_t line) {
  const auto [function_id, is_new_function] =
      function_ids_.intern(function.name, function.module, paths_.functions.size());
  if (is_new_function) paths_.functions.push_back(function);
  const auto [line_id, is_new_line] = line_ids_.intern(file, line, line_count_);
  line_count_ += is_new_line;
  const auto [id, is_new] =
      frame_ids_[static_cast<size_t>(kind)].intern(function_id, line_id, paths_.frames.size());
  if (is_new) paths_.frames.push_back({function_id, file, line, kind});
  return id;
}

void PathBuilder::append_frames(const Location& location, const format::NameIndex* names,
                                std::vector<FrameId>& frames) {
  if (location.named != 0) return frames.push_back(location.named);
  if (location.module == kNone) return frames.push_back(frame(FrameKind::kLabel, {location.name, 0}));

  const StringId module = modules_[location.module].name;
  if (is_python(location)) {
    return frames.push_back(frame(FrameKind::kPython, {location.name, module},
                                  modules_[location.module].python_file,
                                  static_cast<uint32_t>(location.address)));
  }
  const auto function = [&](std::string_view name) -> Function {
    if (name.empty() && names != nullptr) name = names->function_at(location.address);
    if (!name.empty()) return {strings_.intern(name), module};
    // Generated code has no unwind entries to tell where its functions begin.
    if (strings_[module] == kGeneratedCode) return {module, module};
    return {strings_.intern(fmt::format("{}+{:#x}", strings_[module], location.address)), module};
  };
  const auto sealed =
      names == nullptr ? std::span<const format::NamedFrame>() : names->frames_at(location.address);
  if (sealed.empty()) frames.push_back(frame(FrameKind::kNative, function("")));
  for (const format::NamedFrame& row : sealed) {
    const FrameKind kind = &row == sealed.data() ? FrameKind::kNative : FrameKind::kInline;
    frames.push_back(frame(kind, function(row.function), strings_.intern(row.file), row.line));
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

PathBuilder::Expansion PathBuilder::expand_locations(const NamesByModule& names) {
  std::vector<const format::NameIndex*> indexes;
  for (const Module& module : modules_) {
    const auto found = names.find(module.id);
    indexes.push_back(found == names.end() ? nullptr : &found->second);
  }

  Expansion expansion;
  for (const Location& location : locations_) {
    append_frames(location, location.module == kNone ? nullptr : indexes[location.module], expansion.frames);
    expansion.starts.push_back(expansion.frames.size());
  }
  return expansion;
}

std::vector<StackId> PathBuilder::finish(const NamesByModule& names) {
  node_ids_ = {};
  const Expansion expansion = expand_locations(names);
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
  const bool folds = has_python_ && !keeps_interpreter_;
  std::vector<StackId> stacks(nodes_.size());
  std::vector<StackId> folded(folds ? nodes_.size() : 0);
  std::vector<bool> has_python_frame(nodes_.size());
  for (size_t i = 1; i < nodes_.size(); ++i) {
    const auto [parent, location] = nodes_[i];
    has_python_frame[i] = has_python_frame[parent] || is_python(locations_[location]);
    if (folds) folded[i] = extend(folded[parent], location, true);
    const StackId callers =
        is_python(locations_[location]) ? without_inlined_leaves(stacks[parent]) : stacks[parent];
    stacks[i] = folds && has_python_frame[i] ? folded[i] : extend(callers, location, false);
  }
  return stacks;
}

}  // namespace wavelens::model
