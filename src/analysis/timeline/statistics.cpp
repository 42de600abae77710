#include "analysis/timeline/statistics.hpp"

#include <cmath>
#include <set>

#include "analysis/timeline/span_groups.hpp"
#include "base/log.hpp"
#include "base/pair_ids.hpp"

namespace wavelens::analysis::timeline {
namespace {

using model::Run;

// Each bin is wider than the last by one factor, so a long tail leaves room for the usual durations.
Histogram empty_histogram(const SpanKind& kind) {
  constexpr int kMostBins = 40;
  const int64_t low = std::clamp<int64_t>(kind.durations.low, 0, kFurthestTime);
  const int64_t end = std::clamp<int64_t>(kind.durations.high, 0, kFurthestTime) + 1;
  const auto base = static_cast<double>(std::max<int64_t>(low, 1));
  Histogram histogram{{low}};
  for (int bin = 1; bin < kMostBins; ++bin) {
    const int64_t edge =
        std::llround(base * std::pow(static_cast<double>(end) / base, 1.0 * bin / kMostBins));
    if (edge > histogram.edges.back() && edge < end) histogram.edges.push_back(edge);
  }
  histogram.edges.push_back(end);
  histogram.counts.resize(histogram.edges.size() - 1);
  return histogram;
}

// With no branch on the duration, which no processor could foresee.
void count_in(Histogram& histogram, int64_t duration) {
  size_t bin = 0;
  for (size_t left = histogram.counts.size(); left > 1; left -= left / 2)
    bin += histogram.edges[bin + left / 2] <= duration ? left / 2 : 0;
  ++histogram.counts[bin];
}

void for_each_span_in(const Timeline& timeline, const std::set<std::string_view>& groups, const auto& visit) {
  for (const Lane& lane : timeline.lanes) {
    if (lane.kind != LaneKind::kSpans || !groups.contains(lane.name)) continue;
    for (const StripPlace place : lane.strips) {
      const auto strip = timeline.strip<SpanBlock>(place);
      for (size_t i = 0; i < strip.size(); ++i) visit(strip[i]);
    }
  }
}

struct Sums {
  std::vector<int64_t> metrics;  // by id
  std::vector<SpanKind> kinds;
};

Sums whole_sums(const Run& run, const Timeline& timeline) {
  Sums sums{{}, timeline.kinds};
  for (const model::Metric& metric : run.metrics) {
    int64_t& sum = sums.metrics.emplace_back();
    for (const model::StackTotal& total : metric.totals) model::add_to(sum, total.value);
  }
  return sums;
}

// One pass does for all metrics and categories, where Selection would make one for each.
class SelectedSums {
 public:
  explicit SelectedSums(const Selection& selection) : selection_(selection), run_(selection.run()) {
    sums.metrics.resize(run_.metrics.size());
    const std::vector<model::SegmentInfo>& infos = run_.segments.infos();
    std::vector<size_t> wanted;
    for (size_t index = 0; index < infos.size(); ++index) {
      if (may_hold(infos[index])) wanted.push_back(index);
    }
    Progress progress("adding up the selection");
    for (size_t done = 0; done < wanted.size(); ++done) {
      progress.update(done, wanted.size());
      add(*run_.segments.load(wanted[done]));
    }
  }

  Sums sums;

 private:
  bool may_hold(const model::SegmentInfo& info) const {
    const auto is_selected = [&](model::TrackId track) { return selection_.has_track(track); };
    return info.may_have_times(selection_.sample_times()) &&
           (info.gpu_work_count != 0 || std::any_of(info.tracks.begin(), info.tracks.end(), is_selected));
  }

  bool has_track_of(const model::Span& span) const {
    return selection_.has_track(span.track) ||
           (selection_.has_track(span.cause_track) && model::is_gpu_work(run_.strings[span.category]));
  }

  void add(const model::Segment& segment) {
    const model::TimeRange times = selection_.filter().time;
    for (const model::Sample& sample : segment.samples) {
      const std::optional<model::Sample> part = selection_.part_of(sample);
      if (part && selection_.has_track(part->track)) model::add_to(sums.metrics[part->metric], part->value);
    }
    for (const model::Span& span : segment.spans) {
      if (!times.contains(span.ts) || !has_track_of(span)) continue;
      const auto [place, is_new] = places_.intern(span.name, span.category, sums.kinds.size());
      if (is_new) sums.kinds.push_back({span.category, span.name});
      sums.kinds[place].add(span.duration);
    }
  }

  const Selection& selection_;
  const Run& run_;
  PairIds places_;
};

}  // namespace

std::vector<Histogram> histograms(const Run& run, const Timeline& timeline,
                                  const std::vector<size_t>& kinds) {
  std::vector<Histogram> result(kinds.size());
  std::vector<Histogram*> by_kind(timeline.kinds.size());
  std::set<std::string_view> groups;
  for (size_t i = 0; i < kinds.size(); ++i) {
    const SpanKind& kind = timeline.kinds[kinds[i]];
    const std::optional<SpanGroup> group = group_of(run.strings[kind.category]);
    Histogram& histogram = result[i] = empty_histogram(kind);
    if (!group || histogram.counts.size() == 1) {
      histogram = {{histogram.edges.front(), histogram.edges.back()}, {kind.count}};
      continue;
    }
    by_kind[kinds[i]] = &histogram;
    groups.insert(group->name);
  }
  for_each_span_in(timeline, groups, [&](const Item& span) {
    if (Histogram* histogram = by_kind[timeline.kind_place({span.content})])
      count_in(*histogram, span.end - span.ts);
  });
  return result;
}

Totals totals(const Selection& selection, const Timeline& timeline) {
  const Run& run = selection.run();
  Sums sums = selection.filter().keeps_all_tracks_and_times() ? whole_sums(run, timeline)
                                                              : SelectedSums(selection).sums;
  int64_t gpu_time = 0;
  for (const SpanKind& kind : sums.kinds) {
    if (model::is_gpu_work(run.strings[kind.category])) model::add_to(gpu_time, kind.total);
  }
  Totals result{{}, std::move(sums.kinds)};
  for (const std::string& name : metric_names(run)) {
    const Metric metric = find_metric(run, name);
    if (metric.sampled) result.metrics.emplace_back(metric, sums.metrics[*metric.sampled]);
    if (metric.is_gpu_time()) result.metrics.emplace_back(metric, gpu_time);
  }
  std::stable_sort(result.spans.begin(), result.spans.end(), [](const SpanKind& a, const SpanKind& b) {
    return a.total != b.total ? a.total > b.total : a.count > b.count;
  });
  return result;
}

}  // namespace wavelens::analysis::timeline
