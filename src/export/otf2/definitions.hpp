#pragma once

#include <map>
#include <vector>

#include "export/otf2/library.hpp"
#include "model/run.hpp"

namespace wavelens::exporters::otf2 {

// An archive's global definitions. Each is written when it is first asked for, after those that it refers to.
class Definitions {
 public:
  Definitions(const model::Run& run, OTF2_Archive* archive, uint64_t first_ns, uint64_t last_ns);

  OTF2_RegionRef span_region(model::StringId category, model::StringId name);
  OTF2_CallingContextRef context(model::StackId stack);
  OTF2_AttributeRef attribute(std::string_view name, OTF2_Type type);
  OTF2_MetricRef counter(model::TrackId track, model::StringId name);
  OTF2_MetricRef sampled_metric(model::MetricId id);
  OTF2_InterruptGeneratorRef sampler(model::MetricId id);
  void add_location(OTF2_LocationRef location, model::TrackId track, size_t lane, uint64_t event_count);

 private:
  OTF2_StringRef string(std::string_view text);
  OTF2_RegionRef function_region(model::FrameId frame);
  OTF2_SourceCodeLocationRef source_line(const model::Frame& frame);
  OTF2_MetricRef metric(std::string_view name, std::string_view unit, OTF2_MetricMode mode, OTF2_Type type);
  OTF2_SystemTreeNodeRef node(const std::string& host);
  OTF2_LocationGroupRef group(model::TrackId owner, int32_t device);

  using Ids = std::map<std::pair<int64_t, int64_t>, uint32_t>;

  const model::Run& run_;
  OTF2_GlobalDefWriter* writer_;
  StringPool strings_;
  Ids regions_;
  Ids lines_;
  Ids attributes_;
  Ids metrics_;
  Ids samplers_;
  Ids nodes_;
  Ids groups_;
  std::map<std::pair<model::TrackId, model::StringId>, OTF2_MetricRef> counters_;
  std::vector<OTF2_CallingContextRef> contexts_;  // by stack
  uint32_t context_count_ = 0;
};

}  // namespace wavelens::exporters::otf2
