#include "format/name_index.hpp"

namespace wavelens::format {
namespace {

template <class Map>
typename Map::mapped_type value_or_default(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

}  // namespace

void NameIndex::add(Names names) {
  const Names& chunk = chunks_.emplace_back(std::move(names));
  const AddressFrame* previous = nullptr;
  for (const AddressFrame& row : chunk.frames) {
    std::vector<NamedFrame>& frames = frames_[row.address];
    if (previous == nullptr || previous->address != row.address) frames.clear();
    frames.push_back({chunk.strings[row.function], chunk.strings[row.file], row.line});
    previous = &row;
  }
  for (const FunctionRange& row : chunk.functions)
    functions_[row.start] = {row.size, chunk.strings[row.name]};
  for (const SourceFile& row : chunk.sources) sources_[row.path] = &row;
  for (const MachineCode& row : chunk.code) code_[row.address] = &row;
  for (const Fact& row : chunk.facts) facts_[row.key] = row.value;
}

std::span<const NamedFrame> NameIndex::frames_at(uint64_t address) const {
  const auto found = frames_.find(address);
  if (found == frames_.end()) return {};
  return found->second;
}

std::string_view NameIndex::function_at(uint64_t address) const {
  auto found = functions_.upper_bound(address);
  if (found == functions_.begin()) return {};
  --found;
  return address - found->first < found->second.size ? found->second.name : std::string_view();
}

const SourceFile* NameIndex::source(std::string_view path) const {
  return value_or_default(sources_, path);
}

const MachineCode* NameIndex::code_starting_at(uint64_t address) const {
  return value_or_default(code_, address);
}

std::string_view NameIndex::fact(std::string_view key) const {
  return value_or_default(facts_, key);
}

}  // namespace wavelens::format
