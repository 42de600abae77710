#include "record/paths.hpp"

namespace wavelens::record {

Place* Paths::place(format::LocationKind kind, const format::Module* module, std::string_view name) {
  const std::string text(name);
  return &places_.try_emplace({module, text}, Place{kind, module, text}).first->second;
}

format::StackId Paths::store(format::StackId parent, const Frame& frame) {
  Place& place = *frame.place;
  if (place.kind == format::LocationKind::kLabel) {
    return builder_.node(parent,
                         place.name_id.get(builder_, [&] { return builder_.label_location(place.name); }));
  }
  const uint32_t module = place.module_id.get(builder_, [&] { return builder_.module(*place.module); });
  if (place.kind == format::LocationKind::kCode)
    return builder_.node(parent, builder_.code_location(module, frame.address));
  const format::StringId name = place.name_id.get(builder_, [&] { return builder_.string(place.name); });
  return builder_.node(parent, builder_.python_location(module, name, static_cast<uint32_t>(frame.address)));
}

format::StackId Paths::store(std::span<const Frame> path) {
  format::StackId stack = 0;
  for (const Frame& frame : path) stack = store(stack, frame);
  return stack;
}

format::StackId Paths::store_kept(KeptPath path) {
  std::vector<KeptPath> unstored;
  for (; path != 0 && kept_[path].batch_number != builder_.number(); path = kept_[path].parent)
    unstored.push_back(path);
  format::StackId stack = kept_[path].stack;
  for (; !unstored.empty(); unstored.pop_back()) {
    KeptNode& node = kept_[unstored.back()];
    node.batch_number = builder_.number();
    node.stack = stack = store(stack, node.frame);
  }
  return stack;
}

KeptPath Paths::keep(KeptPath parent, const Frame& frame) {
  const uint32_t number =
      frame_numbers_.try_emplace({frame.place, frame.address}, frame_numbers_.size()).first->second;
  const auto [id, is_new] = kept_ids_.intern(parent, number, kept_.size());
  if (is_new) kept_.push_back({parent, frame});
  return id;
}

KeptPath Paths::keep(std::span<const Frame> path) {
  KeptPath kept = 0;
  for (const Frame& frame : path) kept = keep(kept, frame);
  return kept;
}

Path Paths::frames_of(KeptPath path) const {
  Path frames;
  for (; path != 0; path = kept_[path].parent) frames.push_back(kept_[path].frame);
  return {frames.rbegin(), frames.rend()};
}

}  // namespace wavelens::record
