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
    case format::TrackKind::kWaveSlot:
      return TrackKind::kWaveSlot;
  }
  return std::nullopt;
}

}  // namespace

void RunBuilder::begin_stream() {
  digest_.streams.emplace_back();
  process_track_ = kNoTrack;
  stream_tracks_.clear();
}

std::optional<Segment> RunBuilder::add(const format::Batch& batch, ChunkPlace place) {
  ++digest_.batch_count;
  stream().is_recorders |= batch.process.empty() && batch.tracks.empty();
  for (const format::Fact& fact : batch.facts) stream().facts[fact.key] = fact.value;
  for (const format::Loss& loss : batch.losses) digest_.add_loss(loss);
  for (const format::Process& process : batch.process) {
    Track& track = digest_.run.tracks[process_track()];
    track.name = process.name;
    digest_.run.processes[track.process] = process;
  }
  record::add_hits(digest_.hits, batch);
  for (format::TracedFunction row : batch.traced_functions) {
    for (StringId* text : {&row.module, &row.name, &row.skip_reason})
      *text = digest_.run.strings.intern(batch.strings[*text]);
    add_traced_function(row);
  }

  SegmentInfo info{{}, static_cast<uint32_t>(digest_.streams.size() - 1), next_span_, std::move(place)};
  for (const format::Track& track : batch.tracks) info.tracks.push_back(add_track(track));
  for (const format::Metric& metric : batch.metrics) info.metrics.push_back(add_metric(metric));
  if (batch.samples.empty() && batch.spans.empty() && batch.counters.empty() && batch.instructions.empty())
    return std::nullopt;

  info.strings = add_strings(batch, info.gpu_work_count);
  const std::vector<uint32_t> paths = paths_.add(batch);
  for (const format::StackId node : stacks_in_use(batch)) info.stacks.push_back(paths[node]);
  info.stacks.shrink_to_fit();
  add_instructions(batch.instructions, info.strings, paths);
  add_kernel_value_names(batch, info);
  Segment segment(info, batch, 0);
  add_totals(segment, info);
  next_span_ += static_cast<SpanId>(info.span_count);
  digest_.segments.push_back(std::move(info));
  return segment;
}

uint32_t RunBuilder::site(TrackId track, StackId stack) {
  const auto [id, is_new] = site_ids_.intern(track, stack, digest_.sites.size());
  if (is_new) digest_.sites.push_back({track, stack});
  return id;
}

Digest RunBuilder::take() {
  digest_.addresses = paths_.take_rows();
  return std::move(digest_);
}

TrackId RunBuilder::process_track() {
  if (process_track_ == kNoTrack) {
    process_track_ = static_cast<TrackId>(digest_.run.tracks.size());
    digest_.run.tracks.push_back(
        {TrackKind::kProcess, kNoTrack, static_cast<uint32_t>(digest_.run.processes.size())});
    stream().process = static_cast<uint32_t>(digest_.run.processes.size());
    digest_.run.processes.emplace_back();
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
  const auto [entry, is_new] = stream_tracks_.try_emplace(track.key, digest_.run.tracks.size());
  if (is_new)
    digest_.run.tracks.push_back(
        {*kind, parent, digest_.run.tracks[parent].process, "", track.tid, track.device});
  if (!track.name.empty()) digest_.run.tracks[entry->second].name = track.name;
  return entry->second;
}

TrackId RunBuilder::add_recorder_track(const format::Track& track, TrackKind kind) {
  const auto [entry, is_new] = stream_tracks_.try_emplace(track.key, digest_.run.tracks.size());
  if (is_new) {
    digest_.run.tracks.push_back(
        {kind, kNoTrack, static_cast<uint32_t>(digest_.run.hosts.size()), track.name, 0, track.device});
    digest_.run.hosts.push_back(
        {kind == TrackKind::kHost ? track.name : std::string(digest_.host_of(stream()))});
  }
  return entry->second;
}

MetricId RunBuilder::add_metric(const format::Metric& metric) {
  if (const std::optional<MetricId> known = digest_.run.find_metric(metric.name)) return *known;
  digest_.run.metrics.push_back({metric.name, metric.unit, metric.aggregation, {}});
  total_places_.emplace_back();
  return static_cast<MetricId>(digest_.run.metrics.size() - 1);
}

// The names of GPU work are demangled.
std::vector<StringId> RunBuilder::add_strings(const format::Batch& batch, size_t& gpu_work_count) {
  std::vector<StringId> ids;
  std::vector<bool> is_gpu_category;
  for (const std::string& text : batch.strings) {
    ids.push_back(digest_.run.strings.intern(text));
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
      entry->second = digest_.run.strings.intern(binary::demangle(batch.strings[i]));
      digest_.gpu_names.insert(entry->second);
    }
    ids[i] = entry->second;
  }
  return ids;
}

void RunBuilder::add_instructions(std::vector<format::Instruction> rows, const std::vector<StringId>& strings,
                                  const std::vector<uint32_t>& paths) {
  for (format::Instruction& row : rows) {
    for (StringId* text : {&row.module, &row.function, &row.text, &row.file, &row.metric})
      *text = strings[*text];
    row.stack = paths[row.stack];
    digest_.run.instructions.push_back(row);
  }
}

// Ranks repeat one another's rows. That any of them had to skip a function is worth keeping.
void RunBuilder::add_traced_function(const format::TracedFunction& row) {
  std::vector<format::TracedFunction>& rows = digest_.run.traced_functions;
  const auto [entry, is_new] = traced_places_.try_emplace({row.module, row.name, row.address}, rows.size());
  if (is_new) rows.push_back(row);
  if (rows[entry->second].skip_reason == 0) rows[entry->second].skip_reason = row.skip_reason;
}

void RunBuilder::add_kernel_value_names(const format::Batch& batch, const SegmentInfo& info) {
  const std::optional<StringId> kernel = digest_.run.strings.find(format::category::kKernel);
  std::vector<uint8_t> is_added(batch.strings.size());
  for (const format::SpanValue& value : batch.span_values) {
    if (is_added[value.name] != 0 || info.strings[batch.spans[value.span].category] != kernel) continue;
    is_added[value.name] = 1;
    digest_.run.kernel_value_names.insert(info.strings[value.name]);
  }
}

void RunBuilder::add_totals(const Segment& segment, SegmentInfo& info) {
  info.sample_count = segment.samples.size();
  info.span_count = segment.spans.size();
  info.span_value_count = segment.span_values.size();
  info.counter_count = segment.counters.size();

  for (const Sample& sample : segment.samples) {
    Metric& metric = digest_.run.metrics[sample.metric];
    metric.lacks_times |= sample.ts == kNoTime;
    if (sample.ts != kNoTime) info.times.include(sample.ts);
    // Nothing else marks where an imported trace of call paths begins.
    if (metric.name == format::metric::kTraceTime && sample.ts != kNoTime && sample.value > 0)
      stream().times.include(saturating_sum(sample.ts, -sample.value));
    metric.largest = std::max(metric.largest, sample.value);
    add_total(sample.metric, {sample.stack, sample.value, 1});
  }
  const std::optional<StringId> function = digest_.run.strings.find(format::category::kFunction);
  std::optional<StringId> last_category;
  for (const Span& span : segment.spans) {
    info.times.include(span.ts);
    if (std::exchange(last_category, span.category) != span.category)
      digest_.run.span_categories.insert(span.category);
    digest_.run.call_count += span.category == function;
    stream().times.include(saturating_sum(span.ts, std::max<int64_t>(span.duration, 0)));
    if (span.link_out != 0) info.links_out.include(span.link_out);
    if (span.link_in != 0) info.links_in.include(span.link_in);
  }
  for (const Counter& counter : segment.counters) info.times.include(counter.ts);
  if (info.times.empty()) return;
  stream().times.include(info.times.low);
  stream().times.include(info.times.high);
}

void RunBuilder::add_total(MetricId metric, const StackTotal& part) {
  std::vector<StackTotal>& totals = digest_.run.metrics[metric].totals;
  std::vector<uint32_t>& places = total_places_[metric];
  if (places.size() <= part.stack) places.resize(part.stack + 1);
  if (places[part.stack] == 0) {
    totals.push_back({part.stack});
    places[part.stack] = static_cast<uint32_t>(totals.size());
  }
  StackTotal& total = totals[places[part.stack] - 1];
  add_to(total.value, part.value);
  total.samples += part.samples;
}

}  // namespace wavelens::model
