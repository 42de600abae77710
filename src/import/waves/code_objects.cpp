#include "import/waves/code_objects.hpp"

#include "base/text.hpp"
#include "binary/elf_file.hpp"
#include "binary/symbolize.hpp"
#include "format/name_index.hpp"

namespace wavelens::importers::waves {
namespace {

CodeAddress place_of(abi::Pc pc) {
  return {static_cast<int64_t>(pc.object), static_cast<int64_t>(pc.address & INT64_MAX)};
}

}  // namespace

void CodeObjects::add_function_around(CodeAddress place) {
  const auto path = paths_.find(place.object);
  if (path == paths_.end()) return;
  const std::unique_ptr<binary::ElfFile> file = binary::ElfFile::open(open_regular_file(path->second));
  if (!file) return;
  const uint64_t address[] = {static_cast<uint64_t>(place.address)};
  format::NameIndex names;
  names.add(binary::symbolize(*file, {"", format::ModuleKind::kGpuCode, path->second}, {address}, {}).names);
  const format::NamedFunction function = names.function_around(address[0]);
  tried_[place] = 1;
  if (function.size == 0) return;
  const CodeAddress start{place.object, static_cast<int64_t>(function.start)};
  tried_[start] = function.size;
  if (start != place) tried_.erase(place);
  listing_.add_function(start, function.name);
  if (names.disassembly_of(function).empty()) {
    trace_.add_loss(
        shell_quoted(path->second) + " could not be disassembled",
        "Put an llvm-objdump that knows this GPU on the PATH, or set ROCM_PATH. Then touch the file, and "
        "open it again.");
  }
  uint64_t named = function.start;  // an instruction has no frames of its own if it is like the one before
  for (const format::Disassembly& row : names.disassembly_of(function)) {
    if (!names.frames_at(row.address).empty()) named = row.address;
    const CodeAddress at{place.object, static_cast<int64_t>(row.address)};
    if (!known_.contains(at))
      known_[at] = {listing_.add_line(at, row.text, names.frames_at(named)), row.size};
  }
}

const CodeObjects::Known* CodeObjects::find(abi::Pc pc) {
  const CodeAddress place = place_of(pc);
  auto found = known_.find(place);
  if (found != known_.end()) return &found->second;
  if (const auto after = tried_.upper_bound(place); after != tried_.begin()) {
    const auto& [start, size] = *std::prev(after);
    if (start.object == place.object && static_cast<uint64_t>(place.address - start.address) < size)
      return nullptr;
  }
  add_function_around(place);
  found = known_.find(place);
  return found == known_.end() ? nullptr : &found->second;
}

Decoder::Instruction CodeObjects::instruction_at(abi::Pc pc) {
  const Known* known = find(pc);
  return known == nullptr ? Decoder::Instruction()
                          : Decoder::Instruction{trace_.text(listing_[known->line].text), known->size};
}

uint32_t CodeObjects::line_at(abi::Pc pc) {
  const Known* known = find(pc);
  return known == nullptr ? listing_.unknown_line() : known->line;
}

StringId CodeObjects::function_at(abi::Pc pc) {
  find(pc);
  return listing_.function_at(place_of(pc));
}

}  // namespace wavelens::importers::waves
