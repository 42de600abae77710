#include "import/hpctoolkit/meta.hpp"

#include <fmt/core.h>

#include "format/metrics.hpp"

namespace wavelens::importers::hpctoolkit {
namespace {

using format::FrameKind;

enum Section : unsigned { kIdentifierNames = 1, kMetrics = 2, kContexts = 3 };
enum Flag : uint8_t { kHasFunction = 1, kHasLine = 2, kHasAddress = 4 };
enum Relation : uint8_t { kWithin = 0, kCalled = 1, kInlined = 2 };
enum Construct : uint8_t { kFunction = 0, kLoop = 1 };

constexpr uint8_t kExecutionScope = 2;
constexpr uint64_t kContextBytes = 0x20;  // without its flexible words

Measure measure_named(std::string_view name) {
  constexpr double kSecond = 1e9;
  if (name == "CPUTIME (sec)") return {std::string(format::kCpuTime), "ns", kSecond};
  if (name == "REALTIME (sec)") return {std::string(format::metric::kWallTime), "ns", kSecond};
  if (name.ends_with(" (sec)")) return {std::string(name.substr(0, name.rfind(' '))), "ns", kSecond};
  if (name.ends_with(" (B)")) return {std::string(name.substr(0, name.rfind(' '))), "bytes"};
  return {std::string(name), name.ends_with("task-clock") || name.ends_with("cpu-clock") ? "ns" : "count"};
}

void read_measures(DbFile& file, Meta& meta, Trace& trace) {
  const uint64_t header = file.section(kMetrics);
  const Array metrics = file.array(file.pointer(header), file.get<uint32_t>(header + 8),
                                   file.get<uint8_t>(header + 0x0C), 0x1C);
  for (uint64_t i = 0; i < metrics.count; ++i) {
    const std::string_view name = file.text(metrics[i]);
    const Array scopes = file.array(file.pointer(metrics[i] + 8), file.get<uint16_t>(metrics[i] + 0x18),
                                    file.get<uint8_t>(header + 0x0D), 0x0A);
    uint64_t scope = 0;
    while (scope < scopes.count && file.get<uint8_t>(file.pointer(scopes[scope]) + 8) != kExecutionScope)
      ++scope;
    if (scope == scopes.count) {
      trace.add_loss(fmt::format("the metric '{}' has no inclusive values, and was left out", name),
                     "Look at it in hpcviewer.");
      continue;
    }
    meta.measure_of_inclusive[file.get<uint16_t>(scopes[scope] + 8)] =
        static_cast<uint32_t>(meta.measures.size());
    meta.measures.push_back(measure_named(name));
  }
}

class TreeReader {
 public:
  TreeReader(DbFile& file, Meta& meta, Trace& trace) : file_(file), meta_(meta), trace_(trace) {}

  void read() {
    const uint64_t header = file_.section(kContexts);
    const Array entries = file_.array(file_.pointer(header), file_.get<uint16_t>(header + 8),
                                      file_.get<uint8_t>(header + 0x0A), 0x20);
    for (uint64_t i = 0; i < entries.count; ++i) {
      const bool is_unknown = file_.get<uint16_t>(entries[i] + 0x14) == 0;
      const StringId name = trace_.string(is_unknown ? std::string(format::kIncompleteStack)
                                                     : fmt::format("[{}]", file_.text(entries[i] + 0x18)));
      add(entries[i], {.frame = {FrameKind::kLabel, name}});
    }
    // Contexts are added as their parents are visited, so depth costs no stack.
    for (uint32_t parent = 1; parent < meta_.contexts.size(); ++parent) {
      const uint64_t first = file_.pointer(offsets_[parent] + 8);
      const uint64_t end = first + file_.array(first, file_.get<uint64_t>(offsets_[parent]), 1, 1).count;
      for (uint64_t at = first; at < end; at += kContextBytes + 8 * uint64_t{file_.get<uint8_t>(at + 0x17)})
        add(at, child(parent, at));
    }
  }

 private:
  struct Place {
    Frame function;  // with no name if it has none
    StringId file = 0;
    uint32_t line = 0;
    StringId module = 0;
    uint64_t address = 0;
  };

  void add(uint64_t offset, Context context) {
    if (!meta_.context_index.try_emplace(file_.get<uint32_t>(offset + 0x10), meta_.contexts.size()).second)
      throw Damage("is damaged: two contexts have one number");
    context.stack = trace_.stack(context.callers, trace_.frame(context.frame));
    meta_.contexts.push_back(context);
    offsets_.push_back(offset);
  }

  // Of a module or a source file. Code with no source has the "file" "[its module]".
  StringId path_at(uint64_t offset) {
    const uint64_t structure = file_.pointer(offset);
    if (structure == 0) return 0;
    const auto [entry, is_new] = paths_.try_emplace(structure);
    if (!is_new) return entry->second;
    const std::string_view path = file_.text(structure + 8);
    return entry.value() = path.ends_with(']') ? 0 : trace_.string(path);
  }

  Frame function_at(uint64_t offset) {
    const uint64_t structure = file_.pointer(offset);
    if (const auto known = functions_.find(structure); known != functions_.end()) return known->second;
    Frame frame{.module = path_at(structure + 8), .file = path_at(structure + 0x18)};
    if (frame.file != 0) frame.line = file_.get<uint32_t>(structure + 0x20);
    std::string_view name = file_.text(structure);
    const std::string suffix = fmt::format(" [{}]", base_name(trace_.text(frame.module)));
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
    frame.function = trace_.string(name);
    if (name.empty()) frame.function = address_name(frame.module, file_.get<uint64_t>(structure + 0x10));
    if (name.starts_with('<') && name.ends_with('>')) frame.kind = FrameKind::kLabel;
    return functions_[structure] = frame;
  }

  Place place_at(uint64_t offset) {
    const auto flags = file_.get<uint8_t>(offset + 0x14);
    uint64_t word = offset + kContextBytes;
    const auto next_word = [&] { return std::exchange(word, word + 8); };
    Place place;
    if ((flags & kHasFunction) != 0) place.function = function_at(next_word());
    if ((flags & kHasLine) != 0) {
      place.file = path_at(next_word());
      place.line = file_.get<uint32_t>(next_word());
    }
    if ((flags & kHasAddress) != 0) {
      place.module = path_at(next_word());
      place.address = file_.get<uint64_t>(next_word());
    }
    return place;
  }

  std::string_view short_text(StringId id) const { return trace_.text(id).substr(0, 200); }
  std::string_view short_name(StringId path) const { return base_name(trace_.text(path)).substr(0, 200); }

  StringId address_name(StringId module, uint64_t address) {
    return trace_.string(module == 0 ? "[unknown]" : fmt::format("{}+{:#x}", short_name(module), address));
  }

  StringId loop_name(const Place& place, StringId function) {
    if (place.file == 0 && place.address == 0)
      return trace_.string(fmt::format("loop in {}", short_text(function)));
    const std::string where = place.file != 0 ? fmt::format("{}:{}", short_name(place.file), place.line)
                                              : fmt::format("{:#x}", place.address);
    return trace_.string(fmt::format("loop at {} in {}", where, short_text(function)));
  }

  void enter_function(Context& context, const Place& place, uint8_t relation) {
    const StringId callers_module = context.frame.module;
    context.frame = place.function;
    if (context.frame.function == 0)
      context.frame = {.function = address_name(place.module, place.address), .module = place.module};
    if (relation == kInlined) {
      context.frame.kind = FrameKind::kInline;
      context.frame.module = callers_module;
    } else if (context.gpu_operation != 0 && context.frame.kind != FrameKind::kLabel) {
      context.frame.kind = FrameKind::kGpu;
    }
    context.callers = context.stack;
    context.function = context.frame.function;
    if (context.gpu_operation != 0 || !trace_.text(context.function).starts_with("<gpu ")) return;
    context.gpu_operation = context.function;
    context.launch = context.callers;
  }

  Context child(uint32_t parent, uint64_t offset) {
    const auto relation = file_.get<uint8_t>(offset + 0x15);
    const auto construct = file_.get<uint8_t>(offset + 0x16);
    const Place place = place_at(offset);
    Context context = meta_.contexts[parent];
    context.parent = parent;
    if (relation != kWithin || construct == kFunction) enter_function(context, place, relation);
    if (place.file != 0) {
      context.frame.file = place.file;
      context.frame.line = place.line;
    }
    if (construct != kLoop) return context;
    context.callers = trace_.stack(context.callers, trace_.frame(context.frame));
    context.frame.kind = FrameKind::kLoop;
    context.frame.function = loop_name(place, context.function);
    return context;
  }

  DbFile& file_;
  Meta& meta_;
  Trace& trace_;
  std::vector<uint64_t> offsets_{0};  // of each context
  tsl::robin_map<uint64_t, StringId, MixedHash> paths_;
  tsl::robin_map<uint64_t, Frame, MixedHash> functions_;
};

}  // namespace

Meta read_meta(DbFile& file, Trace& trace) {
  Meta meta;
  const uint64_t header = file.section(kIdentifierNames);
  const Array names = file.array(file.pointer(header), file.get<uint8_t>(header + 8), 8, 8);
  for (uint64_t i = 0; i < names.count; ++i) meta.identifier_kinds.emplace_back(file.text(names[i]));
  read_measures(file, meta, trace);
  TreeReader(file, meta, trace).read();
  return meta;
}

}  // namespace wavelens::importers::hpctoolkit
