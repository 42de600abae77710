#include "record/faults/batch_faults.hpp"

namespace wavelens::record {

void BatchFaults::add_thread(int64_t fault, const format::Track& thread, std::string_view state,
                             const Path& path, bool is_culprit) {
  if (thread.name == ring::kOwnThreadName && !is_culprit) return;
  const uint32_t usual = std::exchange(track_, out_.builder.track(thread));
  const format::StackId stack = path.empty()
                                    ? out_.paths.store(0, out_.paths.label(format::label::kNotSampled))
                                    : out_.paths.store(path);
  add_site(fault, format::SiteKind::kThread, state, stack,
           is_culprit ? Values{{format::fault_value::kIsCulprit, 1}} : Values());
  track_ = usual;
}

void BatchFaults::add_call_site(int64_t fault, format::SiteKind kind, std::string_view name, const Call& call,
                                Values values) {
  const auto age_ticks = static_cast<double>(ticks_ - std::min(call.ticks, ticks_));
  values.emplace_back(format::fault_value::kAge,
                      static_cast<int64_t>(age_ticks * out_.run.clock.ns_per_tick()));
  const uint32_t usual = std::exchange(track_, call.track);
  add_site(fault, kind, name, out_.paths.store_kept(call.path), std::move(values));
  track_ = usual;
}

format::StackId BatchFaults::add_frame(format::StackId parent, const importers::CodeFrame& frame,
                                       std::string_view module) {
  format::BatchBuilder& builder = out_.builder;
  const format::Location location{format::LocationKind::kNamed,
                                  builder.string(module),
                                  frame.line,
                                  builder.string(frame.function),
                                  builder.string(frame.file),
                                  frame.is_inline ? format::FrameKind::kInline : format::FrameKind::kGpu};
  builder.batch().locations.push_back(location);
  return builder.node(parent, static_cast<uint32_t>(builder.batch().locations.size() - 1));
}

void BatchFaults::add_span(std::string_view category, std::string_view name, format::StackId stack,
                           const Values& values) {
  format::BatchBuilder& builder = out_.builder;
  const auto row = static_cast<uint32_t>(builder.batch().spans.size());
  builder.batch().spans.push_back(
      {track_, ticks_, 0, builder.string(category), builder.string(name), -1, stack});
  for (const auto& [key, value] : values)
    builder.batch().span_values.push_back({row, builder.string(key), value});
}

}  // namespace wavelens::record
