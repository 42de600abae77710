#include "model/path_builder.hpp"

#include <fmt/core.h>

#include "base/file.hpp"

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
  if (is_new) {
    const std::string_view name =
        module.kind == format::ModuleKind::kJit ? kGeneratedCode : base_name(module.path);
    modules_.push_back({module.id, strings_.intern(name.empty() ? module.id : name), {}});
  }
  return entry->second;
}

uint32_t PathBuilder::add_code(uint32_t module, uint64_t address) {
  const auto [entry, is_new] = modules_[module].locations.try_emplace(address, locations_.size());
  if (is_new) locations_.push_back({module, 0, address});
  return entry->second;
}

uint32_t PathBuilder::add_label(std::string_view label) {
  const auto [entry, is_new] = label_ids_.try_emplace(strings_.intern(label), locations_.size());
  if (is_new) locations_.push_back({kNone, entry->first, 0});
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
  if (location.module == kNone) return frames.push_back(frame(FrameKind::kLabel, {location.label, 0}));

  const StringId module = modules_[location.module].name;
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

std::vector<StackId> PathBuilder::finish(const NamesByModule& names) {
  node_ids_ = {};
  std::vector<const format::NameIndex*> indexes;
  for (const Module& module : modules_) {
    const auto found = names.find(module.id);
    indexes.push_back(found == names.end() ? nullptr : &found->second);
  }

  // The frames of location i are frames[starts[i]] up to frames[starts[i + 1]].
  std::vector<FrameId> frames;
  std::vector<size_t> starts = {0};
  for (const Location& location : locations_) {
    append_frames(location, location.module == kNone ? nullptr : indexes[location.module], frames);
    starts.push_back(frames.size());
  }

  PairIds stack_ids;
  std::vector<StackId> stacks(nodes_.size());
  for (size_t i = 1; i < nodes_.size(); ++i) {
    StackId stack = stacks[nodes_[i].parent];
    for (size_t at = starts[nodes_[i].location]; at < starts[nodes_[i].location + 1]; ++at) {
      const auto [id, is_new] = stack_ids.intern(stack, frames[at], paths_.nodes.size());
      if (is_new) paths_.nodes.push_back({stack, frames[at], paths_.nodes[stack].length + 1});
      stack = id;
    }
    stacks[i] = stack;
  }
  return stacks;
}

}  // namespace wavelens::model
