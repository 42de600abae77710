#include "export/perfetto/interning.hpp"

#include "base/text.hpp"
#include "export/numbering.hpp"
#include "import/perfetto/schema.hpp"

namespace wavelens::exporters {

using namespace perfetto;
using protozero::pbf_writer;

bool Interning::is_new(uint32_t kind, uint64_t iid) {
  if (kind >= is_defined_.size()) is_defined_.resize(kind + 1);
  std::vector<bool>& is_defined = is_defined_[kind];
  if (iid >= is_defined.size()) is_defined.resize(2 * iid + 1);
  if (is_defined[iid]) return false;
  return is_defined[iid] = true;
}

// The message is made apart, since its fields may define further ones.
void Interning::define(uint32_t kind, uint64_t iid, const auto& add_fields) {
  if (!is_new(kind, iid)) return;
  std::string bytes;
  pbf_writer message(bytes);
  message.add_uint64(kIid, iid);
  add_fields(message);
  pbf_writer(definitions_).add_message(kind, bytes);
}

uint64_t Interning::text(uint32_t kind, uint64_t iid, std::string_view text) {
  define(kind, iid, [&](pbf_writer& message) { message.add_string(kInternedText, valid_utf8(text)); });
  return iid;
}

uint64_t Interning::mapping(model::StringId module) {
  const uint64_t iid = module + uint64_t{1};
  define(interned::kMapping, iid, [&](pbf_writer& message) {
    if (module != 0) message.add_uint64(mapping::kPathPart, text(interned::kMappingPath, module));
  });
  return iid;
}

uint64_t Interning::frame(model::FrameId id) {
  define(interned::kFrame, id, [&](pbf_writer& message) {
    const model::Frame& row = run_.paths.frames[id];
    message.add_uint64(frame::kFunction, text(interned::kFunctionName, run_.function_row(id).name));
    message.add_uint64(frame::kMapping, mapping(run_.function_row(id).module));
    if (row.file != 0) message.add_uint64(frame::kFile, text(interned::kSourcePath, row.file));
    if (row.line != 0) message.add_uint32(frame::kLine, row.line);
    message.add_string(frame::kKindName, std::string(name_of(row.kind)));
  });
  return id;
}

uint64_t Interning::stack(model::StackId id) {
  define(interned::kCallstack, id, [&](pbf_writer& message) {
    std::vector<uint64_t> frames;
    for (model::StackId node = id; node != 0; node = run_.paths.nodes[node].parent)
      frames.push_back(frame(run_.paths.nodes[node].frame));
    for (auto each = frames.rbegin(); each != frames.rend(); ++each)
      message.add_uint64(callstack::kFrame, *each);
  });
  return id;
}

uint64_t Interning::metric(model::MetricId id) {
  const uint64_t iid = id + uint64_t{1};
  define(interned::kMetric, iid, [&](pbf_writer& message) {
    const model::Metric& row = run_.metrics[id];
    message.add_string(metric::kName, valid_utf8(row.name));
    message.add_uint32(metric::kUnit, row.unit == "ns"      ? metric::kNanoseconds
                                      : row.unit == "bytes" ? metric::kBytes
                                                            : metric::kCount);
  });
  return iid;
}

uint64_t Interning::async_context(uint64_t iid, model::TrackId track) {
  define(interned::kAsyncContext, iid, [&](pbf_writer& message) {
    message.add_string(async_context::kName, valid_utf8(track_name(run_, track)));
    message.add_string(async_context::kKind, std::string(name_of(run_.tracks[track].kind)));
  });
  return iid;
}

void Interning::move_to(pbf_writer& packet) {
  if (!definitions_.empty()) packet.add_message(packet::kInternedData, definitions_);
  definitions_.clear();
}

}  // namespace wavelens::exporters
