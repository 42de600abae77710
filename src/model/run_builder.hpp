#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "model/address_tree.hpp"
#include "model/digest.hpp"

namespace wavelens::model {

// Makes a Digest from batches, wherever they come from, in one pass and without keeping their events.
class RunBuilder {
 public:
  // The batches that follow belong to one process. Track keys and links mean nothing outside their stream.
  void begin_stream();
  // Returns its events, if it has any, with the digest's ids and times. They are those of the last segment.
  std::optional<Segment> add(const format::Batch& batch, ChunkPlace place = {});
  // Of the streams that follow those so far.
  void absorb(Digest other);

  uint32_t site(TrackId track, StackId stack);

  Digest& digest() { return digest_; }
  Digest take();  // ends the builder's use

 private:
  StreamDigest& stream() { return digest_.streams.back(); }
  TrackId process_track();
  TrackId add_track(const format::Track& track);
  TrackId add_recorder_track(const format::Track& track, TrackKind kind);
  MetricId add_metric(const format::Metric& metric);
  std::vector<StringId> add_strings(const format::Batch& batch, size_t& gpu_work_count);
  void add_instructions(std::vector<format::Instruction> rows, const std::vector<StringId>& strings,
                        const std::vector<uint32_t>& paths);
  void add_traced_function(const format::TracedFunction& row);
  void add_kernel_value_names(const format::Batch& batch, const SegmentInfo& info);
  void add_totals(const Segment& segment, SegmentInfo& info);
  void add_total(MetricId metric, const StackTotal& part);
  std::vector<MetricId> absorb_metrics(const std::vector<Metric>& metrics,
                                       const std::vector<uint32_t>& paths);
  void absorb_tracks(Digest& other);

  Digest digest_;
  AddressTree paths_;
  SpanId next_span_ = 1;
  std::map<StringId, StringId> demangled_;
  // By metric and path of addresses: one more than the index into Metric::totals, or 0.
  std::vector<std::vector<uint32_t>> total_places_;
  PairIds site_ids_;
  std::map<std::tuple<StringId, StringId, uint64_t>, size_t> traced_places_;  // by module, name and address

  TrackId process_track_ = kNoTrack;
  std::map<uint64_t, TrackId> stream_tracks_;  // by key
};

}  // namespace wavelens::model
