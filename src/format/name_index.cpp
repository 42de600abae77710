#include "format/name_index.hpp"

#include <algorithm>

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
    frames.push_back({chunk.strings[row.function], chunk.strings[row.file], row.line, row.loop});
    previous = &row;
  }
  for (const FunctionRange& row : chunk.functions)
    functions_[row.start] = {row.start, row.size, chunk.strings[row.name]};
  for (const Loop& row : chunk.loops)
    loops_[row.header] = {{row.header, row.frame, chunk.strings[row.file], row.line}, row.parent};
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
  return function_around(address).name;
}

NamedFunction NameIndex::function_around(uint64_t address) const {
  auto found = functions_.upper_bound(address);
  if (found == functions_.begin()) return {};
  --found;
  return address - found->first < found->second.size ? found->second : NamedFunction();
}

std::vector<NamedLoop> NameIndex::loops_at(uint64_t address) const {
  constexpr size_t kDeepest = 64;  // parents in a damaged file could go round in a circle
  const std::span<const NamedFrame> frames = frames_at(address);
  std::vector<NamedLoop> loops;
  for (uint64_t header = frames.empty() ? 0 : frames[0].loop; header != 0 && loops.size() < kDeepest;) {
    const auto found = loops_.find(header);
    if (found == loops_.end()) break;
    loops.push_back(found->second.first);
    header = found->second.second;
  }
  std::ranges::reverse(loops);
  return loops;
}

std::span<const Disassembly> NameIndex::disassembly_of(const NamedFunction& function) const {
  for (auto chunk = chunks_.rbegin(); chunk != chunks_.rend(); ++chunk) {
    const std::vector<Disassembly>& rows = chunk->disassembly;
    const auto first = std::ranges::lower_bound(rows, function.start, {}, &Disassembly::address);
    const auto last = std::find_if(first, rows.end(), [&](const Disassembly& row) {
      return row.address - function.start >= function.size;
    });
    if (first != last) return {first, last};
  }
  return {};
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
