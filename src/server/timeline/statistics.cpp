#include "analysis/timeline/statistics.hpp"

#include "analysis/timeline/span_groups.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "server/timeline/questions.hpp"

namespace wavelens::server {
namespace {

namespace timeline = analysis::timeline;

void write_durations(const timeline::SpanKind& kind, Json& json) {
  json.field("count", kind.count);
  json.field("total", kind.total);
  json.field("min", kind.durations.low);
  json.field("max", kind.durations.high);
}

// The page knows names only as answers spell them. Of a region and a mark with one name, it is the region.
size_t kind_named(const Snapshot& snapshot, std::string_view group, std::string_view name) {
  const std::vector<timeline::SpanKind>& kinds = snapshot.timeline.kinds;
  const auto is_spelled = [](std::string_view stored, std::string_view text) {
    return text.find('\\') == std::string_view::npos ? stored == text : valid_utf8(stored) == text;
  };
  std::optional<size_t> heaviest;
  for (size_t place = 0; place < kinds.size(); ++place) {
    if (!is_spelled(snapshot.run.strings[kinds[place].name], name)) continue;
    const auto own = timeline::group_of(snapshot.run.strings[kinds[place].category]);
    if (own && is_spelled(own->name, group) && (!heaviest || kinds[place].total > kinds[*heaviest].total))
      heaviest = place;
  }
  if (!heaviest) throw UsageError("the recording has no such span", "Choose the span again.");
  return *heaviest;
}

}  // namespace

void write_bins(const model::Run& run, const timeline::SpanKind& kind, const timeline::Histogram& histogram,
                Json& json) {
  json.field("category", run.strings[kind.category]);
  write_durations(kind, json);
  json.list("edges", histogram.edges);
  json.list("counts", histogram.counts);
}

void write_histogram(const Snapshot& snapshot, const Question& question, Json& json) {
  const size_t kind = kind_named(snapshot, question.text("group"), question.text("name"));
  write_bins(snapshot.run, snapshot.timeline.kinds[kind],
             timeline::histograms(snapshot.run, snapshot.timeline, {kind})[0], json);
}

void write_totals(const Snapshot& snapshot, const Question& question, Json& json) {
  constexpr size_t kMostKinds = 200;
  const model::Run& run = snapshot.run;
  const timeline::Totals totals = timeline::totals({run, question.filter(run)}, snapshot.timeline);
  json.objects("metrics", totals.metrics, [&](const auto& entry) {
    json.field("name", entry.first.name);
    json.field("unit", entry.first.unit);
    json.field("value", entry.second);
  });
  const size_t shown = std::min(totals.spans.size(), kMostKinds);
  json.objects("spans", std::span(totals.spans).first(shown), [&](const timeline::SpanKind& kind) {
    json.field("category", run.strings[kind.category]);
    json.field("name", run.strings[kind.name]);
    write_durations(kind, json);
  });
  json.field("left_out", totals.spans.size() - shown);
}

}  // namespace wavelens::server
