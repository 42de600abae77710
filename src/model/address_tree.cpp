#include "model/address_tree.hpp"

#include "model/call_paths.hpp"

namespace wavelens::model {

using format::LocationKind;

AddressTree::AddressTree() {
  format::Batch missing;
  missing.strings.emplace_back(kMissingStackLabel);
  missing.locations = {{.kind = LocationKind::kLabel, .name = 1}};
  missing.nodes.emplace_back();
  add(missing);
}

std::vector<uint32_t> AddressTree::add(const format::Batch& batch) {
  std::vector<uint32_t> modules;
  modules.reserve(batch.modules.size());
  for (const format::Module& module : batch.modules) modules.push_back(add_module(module));

  std::vector<uint32_t> locations;
  locations.reserve(batch.locations.size());
  for (const format::Location& row : batch.locations) locations.push_back(add_location(row, batch, modules));

  std::vector<uint32_t> ids(batch.nodes.size());
  for (size_t i = 1; i < ids.size(); ++i) {
    const format::Node node{ids[batch.nodes[i].parent], locations[batch.nodes[i].location]};
    ids[i] = node.parent;
    if (node.location == kNone) continue;
    const auto [id, is_new] = node_ids_.intern(node.parent, node.location, rows_.nodes.size());
    if (is_new) rows_.nodes.push_back(node);
    ids[i] = id;
  }
  return ids;
}

uint32_t AddressTree::add_module(const format::Module& module) {
  const auto [entry, is_new] = module_ids_.try_emplace(module.id, rows_.modules.size());
  if (is_new) {
    rows_.modules.push_back(module);
    code_ids_.emplace_back();
  }
  return entry->second;
}

// One of a kind that we do not know gives kNone, and is left out of its paths.
uint32_t AddressTree::add_location(format::Location row, const format::Batch& batch,
                                   const std::vector<uint32_t>& modules) {
  const auto intern = [&](auto& ids, const auto& key) {
    const auto [entry, is_new] = ids.try_emplace(key, rows_.locations.size());
    if (is_new) rows_.locations.push_back(row);
    return entry->second;
  };
  const auto text = [&](format::StringId id) { return add_string(batch.strings[id]); };
  switch (row.kind) {
    case LocationKind::kCode:
      row = {row.kind, modules[row.module], row.address};
      return intern(code_ids_[row.module], row.address);
    case LocationKind::kPython:
      row = {row.kind, modules[row.module], static_cast<uint32_t>(row.address), text(row.name)};
      return intern(code_ids_[row.module], uint64_t{row.name} << 32 | row.address);
    case LocationKind::kLabel:
      row = {row.kind, 0, 0, text(row.name)};
      break;
    case LocationKind::kNamed:
      row = {row.kind, text(row.module), row.address, text(row.name), text(row.file), row.frame_kind};
      break;
    default:
      return kNone;
  }
  return intern(other_ids_,
                std::tuple(row.kind, row.module, row.address, row.name, row.file, row.frame_kind));
}

format::StringId AddressTree::add_string(std::string_view text) {
  const StringId id = strings_.intern(text);
  if (id == rows_.strings.size()) rows_.strings.emplace_back(text);
  return id;
}

}  // namespace wavelens::model
