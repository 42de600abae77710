// The part of RunBuilder that takes in another's digest.

#include <algorithm>

#include "model/run_builder.hpp"

namespace wavelens::model {
namespace {

void absorb_hits(record::Hits& hits, record::Hits& others) {
  hits.merge(others);  // which leaves the modules that both have
  for (const auto& [id, other] : others) {
    record::ModuleHits& module = hits[id];
    module.addresses.reserve(other.addresses.size());  // or entries in the order of their hashes would crowd
    module.calls.reserve(other.calls.size());
    for (const auto& [address, count] : other.addresses) module.addresses[address] += count;
    for (const auto& [address, count] : other.calls) module.calls[address] += count;
  }
}

void translate(std::vector<uint32_t>& ids, const std::vector<uint32_t>& new_ids) {
  for (uint32_t& id : ids) id = new_ids[id];
}

}  // namespace

void RunBuilder::absorb(Digest other) {
  Run& run = digest_.run;
  std::vector<StringId> strings;
  for (StringId id = 0; id < other.run.strings.size(); ++id)
    strings.push_back(run.strings.intern(other.run.strings[id]));
  for (const StringId id : other.gpu_names) digest_.gpu_names.insert(strings[id]);
  for (const StringId id : other.run.span_categories) run.span_categories.insert(strings[id]);
  for (const StringId id : other.run.kernel_value_names) run.kernel_value_names.insert(strings[id]);
  for (const format::TracedFunction& row : other.run.traced_functions)
    add_traced_function(
        {strings[row.module], strings[row.name], row.address, row.size, strings[row.skip_reason]});
  run.call_count += other.run.call_count;

  const std::vector<uint32_t> paths = paths_.add(other.addresses);
  const std::vector<MetricId> metrics = absorb_metrics(other.run.metrics, paths);
  add_instructions(std::move(other.run.instructions), strings, paths);
  absorb_hits(digest_.hits, other.hits);
  for (const format::Loss& loss : other.run.losses) digest_.add_loss(loss);
  digest_.batch_count += other.batch_count;
  if (other.open_error != 0) digest_.open_error = other.open_error;

  const auto first_track = static_cast<TrackId>(run.tracks.size());
  for (const Site& site : other.sites) digest_.sites.push_back({first_track + site.track, paths[site.stack]});
  for (SegmentInfo& info : other.segments) {
    info.stream += static_cast<uint32_t>(digest_.streams.size());
    info.first_span = next_span_;
    next_span_ += static_cast<SpanId>(info.span_count);
    for (TrackId& track : info.tracks) track += track == kNoTrack ? 0 : first_track;
    translate(info.metrics, metrics);
    translate(info.strings, strings);
    translate(info.stacks, paths);
    digest_.segments.push_back(std::move(info));
  }
  absorb_tracks(other);
}

std::vector<MetricId> RunBuilder::absorb_metrics(const std::vector<Metric>& metrics,
                                                 const std::vector<uint32_t>& paths) {
  std::vector<MetricId> ids;
  for (const Metric& other : metrics) {
    const MetricId id = ids.emplace_back(add_metric({other.name, other.unit, other.aggregation}));
    Metric& metric = digest_.run.metrics[id];
    metric.largest = std::max(metric.largest, other.largest);
    metric.lacks_times |= other.lacks_times;
    for (const StackTotal& total : other.totals)
      add_total(id, {paths[total.stack], total.value, total.samples});
  }
  return ids;
}

// With the processes, hosts and streams that they belong to.
void RunBuilder::absorb_tracks(Digest& other) {
  Run& run = digest_.run;
  const auto first_track = static_cast<TrackId>(run.tracks.size());
  for (Track& track : other.run.tracks) {
    track.process += static_cast<uint32_t>((track.is_of_process() ? run.processes : run.hosts).size());
    if (track.parent != kNoTrack) track.parent += first_track;
    run.tracks.push_back(std::move(track));
  }
  for (StreamDigest& stream : other.streams) {
    if (stream.process != StreamDigest::kNoProcess)
      stream.process += static_cast<uint32_t>(run.processes.size());
    digest_.streams.push_back(std::move(stream));
  }
  std::ranges::move(other.run.processes, std::back_inserter(run.processes));
  std::ranges::move(other.run.hosts, std::back_inserter(run.hosts));
}

}  // namespace wavelens::model
