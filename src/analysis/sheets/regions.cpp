#include <algorithm>
#include <deque>

#include "analysis/gpu/projection.hpp"
#include "analysis/report.hpp"
#include "base/text.hpp"
#include "format/directory.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

struct Region {
  model::StringId name = 0;
  model::TrackId last_track = model::kNoTrack;
  uint32_t threads = 0;
  uint32_t depth = 0;  // on the last track
  int64_t count = 0;
  int64_t sum = 0;
  model::TimeRange durations;
  int64_t total = 0;  // a visit inside another of the same name adds nothing
  int64_t exclusive = 0;
  int64_t gpu_time = 0;
  int64_t gpu_count = 0;
};

struct Mark {
  model::StringId name = 0;
  int64_t count = 0;
  model::TimeRange times;
};

// One entry for each name, of which there may be millions.
template <class Entry>
class ByName {
 public:
  // It stays where it is.
  Entry& operator[](model::StringId name) {
    if (name >= places_.size()) places_.resize(size_t{name} + 1);
    if (places_[name] == 0) {
      entries_.push_back({name});
      places_[name] = static_cast<uint32_t>(entries_.size());
    }
    return entries_[places_[name] - 1];
  }

  std::deque<Entry> take() { return std::move(entries_); }

 private:
  std::deque<Entry> entries_;
  std::vector<uint32_t> places_;  // one more than the index
};

void add_work(Region& region, const Projected& work) {
  model::add_to(region.gpu_time, work.gpu_time);
  region.gpu_count += work.count;
}

// A thread's regions are stored as they end. Read backwards, each comes before those inside it, so only the
// enclosing ones need be remembered.
class RegionFinder {
 public:
  RegionFinder(int64_t kept_from, const Projection& projection)
      : kept_from_(kept_from), projection_(projection) {}

  void add(const model::Span& span) {
    turn_to(span.track);
    std::vector<Visit>& open = *open_;
    for (; !open.empty() && span.ts < open.back().start; open.pop_back()) --open.back().region->depth;

    const int64_t duration = std::max<int64_t>(span.duration, 0);
    // What was inside the discarded part of a visit is no longer known.
    const int64_t discarded =
        span.ts < kept_from_ ? model::saturating_sum(kept_from_, -std::max(span.ts, -INT64_MAX)) : 0;
    const int64_t kept = duration - std::min(discarded, duration);
    Region& region = regions_[span.name];
    ++region.count;
    model::add_to(region.sum, duration);
    region.durations.include(duration);
    model::add_to(region.exclusive, kept);
    if (!open.empty()) model::add_to(open.back().region->exclusive, -kept);
    if (region.depth++ == 0) {
      model::add_to(region.total, kept);
      add_work(region, projection_.of(span));
    }
    count_thread(region, span.track);
    open.push_back({span.ts, &region});
  }

  std::deque<Region> take() { return regions_.take(); }

 private:
  struct Visit {
    int64_t start;
    Region* region;
  };

  void turn_to(model::TrackId track) {
    if (std::exchange(track_, track) == track) return;
    if (open_ != nullptr) {
      for (const Visit& visit : *open_) --visit.region->depth;
    }
    open_ = &open_by_track_[track];
    for (const Visit& visit : *open_) ++visit.region->depth;
  }

  // A name that only one thread uses needs no pair.
  void count_thread(Region& region, model::TrackId track) {
    const model::TrackId last = std::exchange(region.last_track, track);
    if (last == model::kNoTrack) region.threads = 1;
    if (last == model::kNoTrack || last == track) return;
    names_and_tracks_.intern(region.name, last, 0);
    region.threads += names_and_tracks_.intern(region.name, track, 0).second;
  }

  int64_t kept_from_;
  const Projection& projection_;
  ByName<Region> regions_;
  std::map<model::TrackId, std::vector<Visit>> open_by_track_;
  model::TrackId track_ = model::kNoTrack;
  std::vector<Visit>* open_ = nullptr;
  PairIds names_and_tracks_;
};

bool has_regions(const model::Run& run) {
  return run.has_spans(format::category::kRegion) || run.has_spans(format::category::kMark) ||
         run.has_spans(format::category::kRange);
}

// Ranks the entries, and has a row made only when it is written.
template <class Entry, class MakeRow>
void fill(SheetList& list, std::deque<Entry> all, int64_t Entry::*weight, const Limits& limits,
          MakeRow make_row) {
  const auto entries = std::make_shared<std::deque<Entry>>(std::move(all));
  std::sort(entries->begin(), entries->end(), [&](const Entry& a, const Entry& b) {
    return a.*weight != b.*weight ? a.*weight > b.*weight : a.name < b.name;
  });
  int64_t total = 0;
  for (const Entry& entry : *entries) model::add_to(total, entry.*weight);
  size_t kept = 0;
  while (kept < std::min(entries->size(), limits.rows) && limits.admits((*entries)[kept].*weight, total))
    ++kept;
  list.left_out.rows = static_cast<int64_t>(entries->size() - kept);
  entries->resize(kept);
  list.maker = {kept, [entries, make_row](size_t i) { return make_row((*entries)[i]); }};
  list.is_ranked = true;
}

SheetList mark_list(const Selection& selection, const Limits& limits) {
  ByName<Mark> marks;
  selection.for_each_span(format::category::kMark, [&](const model::Span& span, const SpanValues&) {
    Mark& mark = marks[span.name];
    ++mark.count;
    mark.times.include(span.ts);
  });
  SheetList list{"marks",
                 "Marks",
                 {{"count", "Count"},
                  {"first_ts", "First", Kind::kNumber, 1},
                  {"last_ts", "Last", Kind::kNumber, 2},
                  {"name", "Mark", Kind::kText}}};
  fill(list, marks.take(), &Mark::count, limits, [&run = selection.run()](const Mark& mark) {
    return SheetRow{
        {{mark.count, "count"}, {mark.times.low, "ns"}, {mark.times.high, "ns"}, run.strings[mark.name]}};
  });
  return list;
}

void add_gpu_columns(SheetList& list) {
  list.columns.insert(list.columns.end() - 1, {{"gpu_time", "GPU time", Kind::kNumber, 1},
                                               {"gpu_count", "GPU work", Kind::kNumber, 4}});
}

SheetRow with_gpu_cells(const model::Run& run, const Region& region, SheetRow row) {
  const auto known = [&](int64_t value) {
    return run.gpu_frames.empty() ? std::nullopt : std::optional(value);
  };
  row.cells.insert(row.cells.end() - 1, {{known(region.gpu_time), "ns"}, {known(region.gpu_count), "count"}});
  return row;
}

SheetList range_list(const Selection& selection, const Projection& projection, const Limits& limits) {
  ByName<Region> ranges;
  selection.for_each_span(format::category::kRange, [&](const model::Span& span, const SpanValues&) {
    Region& range = ranges[span.name];
    ++range.count;
    model::add_to(range.total, span.duration);
    add_work(range, projection.of(span));
  });
  SheetList list{
      "ranges",
      "Ranges, which may overlap",
      {{"total", "Total"}, {"count", "Count", Kind::kNumber, 2}, {"name", "Range", Kind::kFunction}}};
  add_gpu_columns(list);
  fill(list, ranges.take(), &Region::total, limits, [&run = selection.run()](const Region& range) {
    return with_gpu_cells(run, range,
                          {{{range.total, "ns"}, {range.count, "count"}, run.strings[range.name]}});
  });
  return list;
}

SheetList region_list(const model::Run& run, std::deque<Region> regions, int64_t total,
                      const Limits& limits) {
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
  add_gpu_columns(list);
  fill(list, std::move(regions), &Region::total, limits, [&run, total](const Region& region) {
    return with_gpu_cells(run, region,
                          {{{region.total, "ns"},
                            Datum::share(region.total, total),
                            {region.exclusive, "ns"},
                            {region.count, "count"},
                            {region.sum / region.count, "ns"},
                            {region.durations.low, "ns"},
                            {region.durations.high, "ns"},
                            {region.threads, "count"},
                            run.strings[region.name]}});
  });
  return list;
}

Sheet regions_sheet(const Selection& selection, const ReportRequest& request) {
  const model::Run& run = selection.run();
  const std::optional<int64_t> kept_from = run.number_fact(format::kDiscardedUntilFact);
  const Projection projection(run);
  RegionFinder finder(kept_from.value_or(INT64_MIN), projection);
  selection.for_each_span_backwards(format::category::kRegion,
                                    [&](const model::Span& span, const SpanValues&) { finder.add(span); });
  std::deque<Region> regions = finder.take();
  int64_t total = 0;
  int64_t count = 0;
  for (const Region& region : regions) {
    model::add_to(total, region.exclusive);
    count += region.count;
  }

  Sheet sheet(run);
  sheet.heading = "Wall time in the program's own regions, summed over threads";
  if (!has_regions(run)) {
    sheet.note =
        "No regions were recorded. A program marks them through the wavelens headers, its Python package, "
        "NVTX or ROCTx, "
        "unless it is static or was attached to.";
  } else if (kept_from) {
    sheet.note =
        "Total and Exclusive count only the time after the first " + human_duration(*kept_from) + ".";
  }
  sheet.lists = {region_list(run, std::move(regions), total, request.limits),
                 range_list(selection, projection, request.limits), mark_list(selection, request.limits)};
  if (has_regions(run)) sheet.main = {"", "ns", {total, "ns"}, count};
  return sheet;
}

}  // namespace

const SheetView kRegionsSheet{has_regions, regions_sheet};

}  // namespace wavelens::analysis
