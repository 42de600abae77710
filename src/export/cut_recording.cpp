// For what can only read a whole recording, as the viewer's index does.
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "export/writers.hpp"
#include "format/chunk_file.hpp"
#include "format/directory.hpp"

namespace wavelens::exporters {
namespace {

void append(const std::string& directory, uint32_t stream, const format::Batch& batch) {
  const std::string path = fmt::format("{}/stream-{:08}.wlstream", directory, stream);
  if (const int error = format::append_chunk(path, format::encode(batch)))
    throw system_error("cannot write to " + path, error);
}

// Without the facts that a part of the events would contradict.
format::Batch batch_about(const Excerpt& excerpt) {
  namespace fact = format::fact;
  const std::set<std::string_view> left_out = {fact::kUserNs, fact::kSystemNs, fact::kProcessStreams,
                                               format::kDiscardedUntilFact};
  format::Batch batch{.losses = excerpt.run().losses, .is_last = true};
  for (const auto& [key, value] : excerpt.run().facts) {
    if (!left_out.contains(key)) batch.facts.push_back({key, value});
  }
  batch.facts.push_back({std::string(fact::kStartUnixNs), std::to_string(excerpt.unix_ns(0))});
  batch.losses.push_back({"export",
                          "this page holds only the part of the run that its export's filters chose",
                          "Export again without them to see the rest.", 1});
  for (format::TracedFunction row : excerpt.run().traced_functions) {
    for (format::StringId* text : {&row.module, &row.name, &row.skip_reason}) {
      batch.strings.emplace_back(excerpt.run().strings[*text]);
      *text = static_cast<format::StringId>(batch.strings.size() - 1);
    }
    batch.traced_functions.push_back(row);
  }
  return batch;
}

// A segment has the rows of its batch in the same order, less those on tracks of unknown kinds. `keeps` gets
// the indexes in both, and may change the row.
template <class Row>
void keep_rows(std::vector<Row>& rows, const model::SegmentInfo& info, const auto& keeps) {
  std::vector<Row> kept;
  size_t in_segment = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (info.tracks[rows[i].track] != model::kNoTrack && keeps(rows[i], i, in_segment++))
      kept.push_back(rows[i]);
  }
  rows = std::move(kept);
}

class Cutter {
 public:
  // Work has its call path from its launch, so that stays even if it was before the selected time.
  explicit Cutter(const Excerpt& excerpt) : excerpt_(excerpt), selection_(excerpt.selection()) {
    excerpt.for_each_span([&](const model::Span& span, const analysis::SpanValues&) {
      if (span.inherits_stack && !excerpt.has_span(span.cause)) launches_.insert(span.cause);
    });
  }

  format::Batch cut(size_t index) const {
    const model::Run& run = excerpt_.run();
    const model::SegmentInfo& info = run.segments.infos()[index];
    const std::shared_ptr<const model::Segment> segment = run.segments.load(index);
    format::Batch batch = info.read();
    batch.clock.clear();
    batch.facts.clear();
    batch.losses.clear();
    batch.is_last = true;
    if (!selection_.filter().keeps_all_tracks_and_times()) batch.instructions.clear();
    for (size_t i = 0; i < batch.tracks.size(); ++i) {
      if (info.tracks[i] == model::kNoTrack) continue;
      batch.tracks[i].name = run.tracks[info.tracks[i]].name;
      if (!batch.process.empty() && run.tracks[info.tracks[i]].is_of_process())
        batch.process = {run.process_of(info.tracks[i])};
    }
    for (format::Process& process : batch.process) process.rank_count = 0;  // what is cut away is not missing
    keep_rows(batch.samples, info, [&](format::Sample& row, size_t, size_t i) {
      const std::optional<model::Sample> part = selection_.part_of(segment->samples[i]);
      if (!part || !selection_.has_track(part->track) || !selection_.has_stack(part->stack)) return false;
      if (part->ts != model::kNoTime) row.ticks = excerpt_.unix_ns(part->ts);
      row.value = part->value;
      return true;
    });
    keep_rows(batch.counters, info, [&](format::Counter& row, size_t, size_t i) {
      const model::Counter& counter = segment->counters[i];
      row.ticks = excerpt_.unix_ns(counter.ts);
      return selection_.has_track(counter.track) && selection_.filter().time.contains(counter.ts);
    });
    cut_spans(batch, info, *segment);
    return batch;
  }

 private:
  void cut_spans(format::Batch& batch, const model::SegmentInfo& info, const model::Segment& segment) const {
    constexpr uint32_t kGone = UINT32_MAX;
    std::vector<uint32_t> new_rows(batch.spans.size(), kGone);
    uint32_t kept = 0;
    keep_rows(batch.spans, info, [&](format::Span& row, size_t in_batch, size_t i) {
      const model::SpanId id = info.first_span + static_cast<model::SpanId>(i);
      if (!excerpt_.has_span(id) && !launches_.contains(id)) return false;
      row.ticks = excerpt_.unix_ns(segment.spans[i].ts);
      row.duration_ns = segment.spans[i].duration;
      new_rows[in_batch] = kept++;
      return true;
    });
    for (format::SpanValue& value : batch.span_values) value.span = new_rows[value.span];
    std::erase_if(batch.span_values, [](const format::SpanValue& value) { return value.span == kGone; });
  }

  const Excerpt& excerpt_;
  const analysis::Selection& selection_;
  std::set<model::SpanId> launches_;
};

}  // namespace

void write_recording(const Excerpt& excerpt, const std::string& source, const std::string& directory) {
  char names[PATH_MAX];
  const std::string link = format::names_directory(directory);
  if (realpath(format::names_directory(source).c_str(), names) != nullptr &&
      symlink(names, link.c_str()) != 0)
    throw system_error("cannot create " + link, errno);
  append(directory, 0, batch_about(excerpt));

  const Cutter cutter(excerpt);
  const std::vector<model::SegmentInfo>& infos = excerpt.run().segments.infos();
  Progress progress("cutting the run");
  for (size_t index = 0; index < infos.size(); ++index) {
    progress.update(index, infos.size());
    const auto is_chosen = [&](model::TrackId id) { return id != model::kNoTrack && excerpt.has_track(id); };
    if (std::none_of(infos[index].tracks.begin(), infos[index].tracks.end(), is_chosen)) continue;
    const format::Batch batch = cutter.cut(index);
    if (!batch.samples.empty() || !batch.spans.empty() || !batch.counters.empty() ||
        !batch.instructions.empty())
      append(directory, infos[index].stream + 1, batch);
  }
}

}  // namespace wavelens::exporters
