#include <algorithm>

#include "analysis/report.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

struct Visit {
  int64_t start;
  int64_t duration;
  model::StringId name;

  int64_t end() const { return model::saturating_sum(start, duration); }
};

struct Region {
  SpanStatistics visits;
  int64_t total = 0;  // a visit inside another of the same name adds nothing
  int64_t exclusive = 0;
  int64_t threads = 0;
  model::TrackId last_track = model::kNoTrack;
  int64_t depth = 0;
};

bool has_regions(const model::Run& run) {
  return run.has_spans(format::category::kRegion) || run.has_spans(format::category::kMark);
}

void add_visits(model::TrackId track, std::vector<Visit>& visits,
                std::map<model::StringId, Region>& regions) {
  std::sort(visits.begin(), visits.end(), [](const Visit& a, const Visit& b) {
    return a.start != b.start ? a.start < b.start : a.duration > b.duration;
  });
  std::vector<const Visit*> open;
  for (const Visit& visit : visits) {
    for (; !open.empty() && open.back()->end() <= visit.start; open.pop_back())
      --regions[open.back()->name].depth;
    if (!open.empty()) model::add_to(regions[open.back()->name].exclusive, -visit.duration);
    open.push_back(&visit);
    Region& region = regions[visit.name];
    region.visits.add({1, visit.duration, {visit.duration, visit.duration}});
    model::add_to(region.exclusive, visit.duration);
    if (region.depth++ == 0) model::add_to(region.total, visit.duration);
    region.threads += std::exchange(region.last_track, track) != track;
  }
  for (const Visit* visit : open) --regions[visit->name].depth;
}

std::map<model::StringId, Region> find_regions(const Selection& selection) {
  std::map<model::TrackId, std::vector<Visit>> by_track;
  selection.for_each_span(format::category::kRegion, [&](const model::Span& span) {
    by_track[span.track].push_back({span.ts, std::max<int64_t>(span.duration, 0), span.name});
  });
  std::map<model::StringId, Region> regions;
  for (auto& [track, visits] : by_track) add_visits(track, visits, regions);
  return regions;
}

SheetList mark_list(const Selection& selection) {
  std::map<model::StringId, std::pair<int64_t, model::TimeRange>> marks;
  selection.for_each_span(format::category::kMark, [&](const model::Span& span) {
    auto& [count, times] = marks[span.name];
    ++count;
    times.include(span.ts);
  });
  SheetList list{"marks",
                 "Marks",
                 {{"count", "Count"},
                  {"first_ts", "First", Kind::kNumber, 1},
                  {"last_ts", "Last", Kind::kNumber, 2},
                  {"name", "Mark", Kind::kText}}};
  for (const auto& [name, mark] : marks) {
    const auto& [count, times] = mark;
    list.rows.push_back(
        {{{count, "count"}, {times.low, "ns"}, {times.high, "ns"}, selection.run().strings[name]}, count});
  }
  return list;
}

Sheet regions_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  const std::map<model::StringId, Region> regions = find_regions(selection);
  int64_t total = 0;
  int64_t count = 0;
  for (const auto& [name, region] : regions) {
    model::add_to(total, region.exclusive);
    count += region.visits.count;
  }
  SheetList list{"rows",
                 "Regions",
                 {{"total", "Total"},
                  {"percent", "%", Kind::kNumber, 4},
                  {"exclusive", "Exclusive", Kind::kNumber, 2},
                  {"count", "Count", Kind::kNumber, 1},
                  {"mean", "Mean", Kind::kNumber, 3},
                  {"min", "Min", Kind::kNumber, 6},
                  {"max", "Max", Kind::kNumber, 5},
                  {"threads", "Threads", Kind::kNumber, 7},
                  {"name", "Region", Kind::kFunction}}};
  for (const auto& [name, region] : regions) {
    const SpanStatistics& visits = region.visits;
    list.rows.push_back({{{region.total, "ns"},
                          Datum::share(region.total, total),
                          {region.exclusive, "ns"},
                          {visits.count, "count"},
                          {visits.mean(), "ns"},
                          {visits.durations.low, "ns"},
                          {visits.durations.high, "ns"},
                          {region.threads, "count"},
                          run.strings[name]},
                         region.total});
  }

  Sheet sheet(run);
  sheet.heading = "Wall time in the program's own regions, summed over threads";
  if (!has_regions(run))
    sheet.note =
        "The program marked no regions. It can do so through the wavelens headers or Python package.";
  sheet.lists = {std::move(list), mark_list(selection)};
  if (has_regions(run)) sheet.main = {"", "ns", {total, "ns"}, count};
  return sheet;
}

}  // namespace

const SheetView kRegionsSheet{has_regions, regions_sheet};

}  // namespace wavelens::analysis
