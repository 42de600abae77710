#include "import/perfetto/sequence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "import/perfetto/schema.hpp"
#include "import/perfetto/wire.hpp"

namespace wavelens::importers::pftrace {
namespace {

using namespace perfetto;

constexpr uint32_t kTextKinds[] = {
    interned::kCategory,    interned::kEventName,  interned::kAnnotationName, interned::kFunctionName,
    interned::kMappingPath, interned::kSourcePath, interned::kAnnotationText};
constexpr uint32_t kMessageKinds[] = {interned::kFrame, interned::kCallstack, interned::kMapping,
                                      interned::kTask,  interned::kMetric,    interned::kAsyncContext};

format::FrameKind kind_named(std::string_view name) {
  const auto* found = std::ranges::find(format::kFrameKindNames, name);
  return found == std::end(format::kFrameKindNames)
             ? format::FrameKind::kNative
             : static_cast<format::FrameKind>(found - format::kFrameKindNames);
}

}  // namespace

void Sequence::clear() {
  has_start = true;
  defaults = {};
  interned_.clear();
  interned_count_ = 0;
  frames_ = decltype(frames_)();
  paths_ = decltype(paths_)();
}

void Sequence::set_defaults(std::string_view message) {
  defaults = {.clock = static_cast<uint32_t>(find_field(message, perfetto::defaults::kClockId).value)};
  for (const Field& field : Fields(find_field(message, perfetto::defaults::kTrackEvent).bytes)) {
    if (field.number == event::kTrack) defaults.track = field.value;
    if (field.number == event::kExtraTracks) field.append_varints(defaults.extra_tracks);
    if (field.number == event::kExtraRealTracks) field.append_varints(defaults.extra_real_tracks);
  }
  for (const Field& field : Fields(find_field(message, perfetto::defaults::kStackSample).bytes)) {
    if (field.number == sample_defaults::kMetric) defaults.metric = field.bytes;
    if (field.number == sample_defaults::kFollowers) defaults.followers.emplace_back(field.bytes);
  }
}

void Sequence::add_interned(std::string_view message) {
  for (const Field& entry : Fields(message)) {
    const bool is_text = std::ranges::count(kTextKinds, entry.number) != 0;
    if (!is_text && std::ranges::count(kMessageKinds, entry.number) == 0) continue;
    if (++interned_count_ > kMostInterned) {
      throw Damage(fmt::format("has a writer with more than {} names and frames", kMostInterned),
                   "That is the most that wavelens reads. Trace a shorter time.");
    }
    interned_[entry.number].try_emplace(find_field(entry.bytes, kIid).value,
                                        is_text ? find_field(entry.bytes, kInternedText).bytes : entry.bytes);
  }
}

std::string_view Sequence::message(uint32_t kind, uint64_t iid) const {
  const auto table = interned_.find(kind);
  if (table == interned_.end()) return {};
  const auto found = table->second.find(iid);
  return found == table->second.end() ? std::string_view() : found->second;
}

StringId Sequence::module(uint64_t iid) {
  std::vector<uint64_t> parts;
  for (const Field& field : Fields(message(interned::kMapping, iid))) {
    if (field.number == mapping::kPathPart) field.append_varints(parts);
  }
  return parts.empty() ? 0 : trace_.string(message(interned::kMappingPath, parts.back()));
}

FrameId Sequence::frame(uint64_t iid) {
  if (const auto known = frames_.find(iid); known != frames_.end()) return known->second;
  Frame result;
  uint64_t offset = 0;
  for (const Field& field : Fields(message(interned::kFrame, iid))) {
    if (field.number == frame::kFunction)
      result.function = trace_.string(message(interned::kFunctionName, field.value));
    if (field.number == frame::kFile)
      result.file = trace_.string(message(interned::kSourcePath, field.value));
    if (field.number == frame::kMapping) result.module = module(field.value);
    if (field.number == frame::kOffset) offset = field.value;
    if (field.number == frame::kLine) result.line = static_cast<uint32_t>(field.value);
    if (field.number == frame::kKindName) result.kind = kind_named(field.bytes);
  }
  if (result.function == 0) {
    const std::string_view file = base_name(trace_.text(result.module));
    result.function = trace_.string(file.empty() ? "[unknown]" : fmt::format("{}+{:#x}", file, offset));
  }
  return frames_[iid] = trace_.frame(result);
}

StackId Sequence::stack(uint64_t iid) {
  if (const auto known = paths_.find(iid); known != paths_.end()) return known->second.stack;
  std::vector<uint64_t> frame_iids;
  for (const Field& field : Fields(message(interned::kCallstack, iid))) {
    if (field.number == callstack::kFrame) field.append_varints(frame_iids);
  }
  if (frame_iids.empty()) return 0;
  Path path;
  for (const uint64_t frame_iid : frame_iids) {
    path.leaf = frame(frame_iid);
    path.stack = trace_.stack(path.stack, path.leaf);
  }
  return (paths_[iid] = path).stack;
}

FrameId Sequence::leaf_of(uint64_t stack_iid) const {
  const auto found = paths_.find(stack_iid);
  return found == paths_.end() ? 0 : found->second.leaf;
}

StackId Sequence::inline_stack(std::string_view callstack) {
  StackId stack = 0;
  for (const Field& entry : Fields(callstack)) {
    if (entry.number != inline_callstack::kFrame) continue;
    const Frame frame{.function = trace_.string(find_field(entry.bytes, inline_frame::kFunction).bytes),
                      .file = trace_.string(find_field(entry.bytes, inline_frame::kFile).bytes),
                      .line = static_cast<uint32_t>(find_field(entry.bytes, inline_frame::kLine).value)};
    stack = trace_.stack(stack, trace_.frame(frame));
  }
  return stack;
}

}  // namespace wavelens::importers::pftrace
