#pragma once

#include <functional>
#include <map>
#include <vector>

#include "model/path_builder.hpp"
#include "model/run.hpp"

namespace wavelens::model {

// Makes a Run from batches, wherever they come from, in one pass and without keeping their events.
class RunBuilder {
 public:
  RunBuilder() = default;
  RunBuilder(const RunBuilder&) = delete;
  RunBuilder& operator=(const RunBuilder&) = delete;

  // The batches that follow belong to one process. Track keys and links mean nothing outside their stream.
  void begin_stream();
  // `read_again` must return the same batch, or throw Error, for as long as the Run lives.
  void add(const format::Batch& batch, std::function<format::Batch()> read_again, ChunkPlace place = {});
  void add_loss(const format::Loss& loss);

  void keep_interpreter() { paths_.keep_interpreter(); }

  std::string_view fact(std::string_view key) const { return run_.fact(key); }

  // Ends the builder's use.
  Run finish(const NamesByModule& names, size_t cache_bytes = SegmentStore::kDefaultCacheBytes);

 private:
  TrackId process_track();
  TrackId add_track(const format::Track& track);
  TrackId add_recorder_track(const format::Track& track, TrackKind kind);
  MetricId add_metric(const format::Metric& metric);
  std::vector<StringId> add_strings(const format::Batch& batch, size_t& gpu_work_count);
  void add_instructions(const format::Batch& batch, const SegmentInfo& info,
                        const std::vector<uint32_t>& paths);
  void add_kernel_value_names(const format::Batch& batch, const SegmentInfo& info);
  void add_totals(const Segment& segment, SegmentInfo& info);
  void resolve_stacks(const std::vector<StackId>& stacks);
  int64_t move_to_origin();

  Run run_;
  PathBuilder paths_{run_.strings, run_.paths};
  std::vector<SegmentInfo> segments_;
  SpanId next_span_ = 1;
  TimeRange unix_times_;
  std::map<StringId, StringId> demangled_;
  // By metric and path of addresses: one more than the index into Metric::totals, or 0.
  std::vector<std::vector<uint32_t>> total_places_;

  uint32_t stream_ = 0;
  TrackId process_track_ = kNoTrack;
  std::map<uint64_t, TrackId> stream_tracks_;  // by key
};

}  // namespace wavelens::model
