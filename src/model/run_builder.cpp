#include "model/run_builder.hpp"

#include <algorithm>

#include "binary/demangle.hpp"
#include "format/metrics.hpp"

namespace wavelens::model {
namespace {

std::optional<TrackKind> known_kind(format::TrackKind kind) {
  switch (kind) {
    case format::TrackKind::kProcess:
      return TrackKind::kProcess;
    case format::TrackKind::kHost:
      return TrackKind::kHost;
    case format::TrackKind::kCommand:
      return TrackKind::kCommand;
    case format::TrackKind::kThread:
      return TrackKind::kThread;
    case format::TrackKind::kGpuQueue:
      return TrackKind::kGpuQueue;
    case format::TrackKind::kDevice:
      return TrackKind::kDevice;
  }
  return std::nullopt;
}

}  // namespace

void RunBuilder::begin_stream() {
  ++stream_;
  process_track_ = kNoTrack;
  stream_tracks_.clear();
}

void RunBuilder::add(const format::Batch& batch, std::function<format::Batch()> read_again,
                     ChunkPlace place) {
  for (const format::Fact& fact : batch.facts) run_.facts[fact.key] = fact.value;
  for (const format::Loss& loss : batch.losses) add_loss(loss);
  for (const format::Process& process : batch.process) {
    Track& track = run_.tracks[process_track()];
    track.name = process.name;
    run_.processes[track.process] = process;
  }

  SegmentInfo info{std::move(read_again), stream_, next_span_, std::move(place)};
  for (const format::Track& track : batch.tracks) info.tracks.push_back(add_track(track));
  for (const format::Metric& metric : batch.metrics) info.metrics.push_back(add_metric(metric));
  if (batch.samples.empty() && batch.spans.empty() && batch.counters.empty() && batch.instructions.empty())
    return;

  info.strings = add_strings(batch, info.gpu_work_count);
  // Until finish(), stacks are paths of addresses and times count from 1970.
  const std::vector<uint32_t> paths = paths_.add(batch);
  for (const format::StackId node : stacks_in_use(batch)) info.stacks.push_back(paths[node]);
  info.stacks.shrink_to_fit();
  add_instructions(batch, info, paths);
  add_kernel_value_names(batch, info);
  add_totals(Segment(info, batch, 0), info);
  next_span_ += static_cast<SpanId>(info.span_count);
  segments_.push_back(std::move(info));
}

void RunBuilder::add_loss(const format::Loss& loss) {
  for (format::Loss& row : run_.losses) {
    if (row.source != loss.source || row.reason != loss.reason) continue;
    row.count += loss.count;
    add_to(row.cpu_ns, loss.cpu_ns);
    return;
  }
  run_.losses.push_back(loss);
}

TrackId RunBuilder::process_track() {
  if (process_track_ == kNoTrack) {
    process_track_ = static_cast<TrackId>(run_.tracks.size());
    run_.tracks.push_back({TrackKind::kProcess, kNoTrack, static_cast<uint32_t>(run_.processes.size())});
    run_.processes.emplace_back();
  }
  return process_track_;
}

TrackId RunBuilder::add_track(const format::Track& track) {
  const std::optional<TrackKind> kind = known_kind(track.kind);
  if (!kind) return kNoTrack;
  if (kind == TrackKind::kProcess) return process_track();
  const bool is_whole_device = kind == TrackKind::kDevice && process_track_ == kNoTrack;
  if (kind == TrackKind::kHost || kind == TrackKind::kCommand || is_whole_device)
    return add_recorder_track(track, *kind);
  const TrackId parent = process_track();
  const auto [entry, is_new] = stream_tracks_.try_emplace(track.key, run_.tracks.size());
  if (is_new)
    run_.tracks.push_back({*kind, parent, run_.tracks[parent].process, "", track.tid, track.device});
  if (!track.name.empty()) run_.tracks[entry->second].name = track.name;
  return entry->second;
}

TrackId RunBuilder::add_recorder_track(const format::Track& track, TrackKind kind) {
  const auto [entry, is_new] = stream_tracks_.try_emplace(track.key, run_.tracks.size());
  if (is_new) {
    run_.tracks.push_back(
        {kind, kNoTrack, static_cast<uint32_t>(run_.hosts.size()), track.name, 0, track.device});
    run_.hosts.push_back({kind == TrackKind::kHost ? track.name : std::string(fact(format::fact::kHost))});
  }
  return entry->second;
}

MetricId RunBuilder::add_metric(const format::Metric& metric) {
  if (const std::optional<MetricId> known = run_.find_metric(metric.name)) return *known;
  run_.metrics.push_back({metric.name, metric.unit, metric.aggregation, {}});
  total_places_.emplace_back();
  return static_cast<MetricId>(run_.metrics.size() - 1);
}

// The names of GPU work are demangled, and each gets the frame that ends its call paths.
std::vector<StringId> RunBuilder::add_strings(const format::Batch& batch, size_t& gpu_work_count) {
  std::vector<StringId> ids;
  std::vector<bool> is_gpu_category;
  for (const std::string& text : batch.strings) {
    ids.push_back(run_.strings.intern(text));
    is_gpu_category.push_back(is_gpu_work(text));
  }
  std::vector<bool> names_gpu_work(ids.size());
  for (const format::Span& span : batch.spans) {
    if (!is_gpu_category[span.category]) continue;
    names_gpu_work[span.name] = true;
    ++gpu_work_count;
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    if (!names_gpu_work[i]) continue;
    const auto [entry, is_new] = demangled_.try_emplace(ids[i]);
    if (is_new) {
      const StringId name = entry->second = run_.strings.intern(binary::demangle(batch.strings[i]));
      run_.gpu_frames[name] =
          paths_.frame(FrameKind::kGpu, {name == 0 ? run_.strings.intern("[unnamed]") : name, 0});
    }
    ids[i] = entry->second;
  }
  return ids;
}

void RunBuilder::add_instructions(const format::Batch& batch, const SegmentInfo& info,
                                  const std::vector<uint32_t>& paths) {
  for (format::Instruction row : batch.instructions) {
    for (StringId* text : {&row.module, &row.function, &row.text, &row.file, &row.metric})
      *text = info.strings[*text];
    row.stack = paths[row.stack];
    run_.instructions.push_back(row);
  }
}

void RunBuilder::add_kernel_value_names(const format::Batch& batch, const SegmentInfo& info) {
  const std::optional<StringId> kernel = run_.strings.find(format::category::kKernel);
  std::vector<uint8_t> is_added(batch.strings.size());
  for (const format::SpanValue& value : batch.span_values) {
    if (is_added[value.name] != 0 || info.strings[batch.spans[value.span].category] != kernel) continue;
    is_added[value.name] = 1;
    run_.kernel_value_names.insert(info.strings[value.name]);
  }
}

void RunBuilder::add_totals(const Segment& segment, SegmentInfo& info) {
  info.sample_count = segment.samples.size();
  info.span_count = segment.spans.size();
  info.span_value_count = segment.span_values.size();
  info.counter_count = segment.counters.size();

  for (const Sample& sample : segment.samples) {
    Metric& metric = run_.metrics[sample.metric];
    metric.lacks_times |= sample.ts == kNoTime;
    if (sample.ts != kNoTime) info.times.include(sample.ts);
    // Nothing else marks where an imported trace of call paths begins.
    if (metric.name == format::metric::kTraceTime && sample.ts != kNoTime && sample.value > 0)
      unix_times_.include(saturating_sum(sample.ts, -sample.value));
    metric.largest = std::max(metric.largest, sample.value);
    std::vector<StackTotal>& totals = metric.totals;
    std::vector<uint32_t>& places = total_places_[sample.metric];
    if (places.size() <= sample.stack) places.resize(sample.stack + 1);
    if (places[sample.stack] == 0) {
      totals.push_back({sample.stack});
      places[sample.stack] = static_cast<uint32_t>(totals.size());
    }
    StackTotal& total = totals[places[sample.stack] - 1];
    add_to(total.value, sample.value);
    ++total.samples;
  }
  for (const Span& span : segment.spans) {
    info.times.include(span.ts);
    run_.span_categories.insert(span.category);
    unix_times_.include(saturating_sum(span.ts, std::max<int64_t>(span.duration, 0)));
    if (span.link_out != 0) info.links_out.include(span.link_out);
    if (span.link_in != 0) info.links_in.include(span.link_in);
  }
  for (const Counter& counter : segment.counters) info.times.include(counter.ts);
  if (info.times.empty()) return;
  unix_times_.include(info.times.low);
  unix_times_.include(info.times.high);
}

void RunBuilder::resolve_stacks(const std::vector<StackId>& stacks) {
  std::vector<bool> is_used(run_.paths.nodes.size());
  for (Metric& metric : run_.metrics) {
    for (StackTotal& total : metric.totals) {
      total.stack = stacks[total.stack];
      is_used[total.stack] = true;
    }
  }
  for (SegmentInfo& info : segments_) {
    for (StackId& stack : info.stacks) {
      stack = stacks[stack];
      is_used[stack] = true;
    }
  }
  for (format::Instruction& row : run_.instructions) row.stack = stacks[row.stack];
  for (StackId stack = 1; stack < is_used.size(); ++stack) {
    if (is_used[stack]) run_.stacks.push_back(stack);
  }
}

// Makes the times count from the start of the run, and returns that.
int64_t RunBuilder::move_to_origin() {
  const int64_t first_event = unix_times_.empty() ? 0 : unix_times_.low;
  const int64_t origin =
      std::max(run_.number_fact(format::fact::kStartUnixNs).value_or(first_event), -INT64_MAX);
  for (SegmentInfo& info : segments_) {
    if (info.times.empty()) continue;
    info.times = {saturating_sum(info.times.low, -origin), saturating_sum(info.times.high, -origin)};
  }
  if (!unix_times_.empty()) run_.last_event_ns = saturating_sum(unix_times_.high, -origin);
  return origin;
}

Run RunBuilder::finish(const NamesByModule& names, size_t cache_bytes) {
  resolve_stacks(paths_.finish(names));
  const int64_t origin = move_to_origin();
  run_.segments = SegmentStore(std::move(segments_), origin, cache_bytes);
  return std::move(run_);
}

}  // namespace wavelens::model
