// The states, occupancy and counters of a thread trace over time.

#include <cmath>

#include "analysis/sheets/wave_lists.hpp"
#include "analysis/waves/series.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;
using waves::Cycles;
using waves::Series;
using waves::WaveTrace;

constexpr size_t kParts = 16;

Datum real_or_none(double value, std::string_view unit) {
  return Datum::real(std::isnan(value) ? std::nullopt : std::optional(value), unit);
}

void add_means(SheetList& list, std::string_view dispatch, Cycles cycles,
               const std::vector<const Series*>& all) {
  for (const Cycles& part : waves::parts_of(cycles, kParts)) {
    SheetRow& row = list.rows.emplace_back(SheetRow{{dispatch, {part.first, ""}}});
    for (const Series* series : all)
      row.cells.push_back(series == nullptr ? Datum() : Datum::real(series->mean(part), series->unit));
  }
  list.is_ranked = true;
}

void add_state_totals(Sheet& sheet, const std::vector<waves::DispatchSeries>& dispatches,
                      const WaveTrace& trace, const Selection& selection) {
  int64_t cycles[std::size(format::waves::kStateNames)] = {};
  int64_t total = 0;
  trace.for_each_stretch(selection, [&](const waves::Wave&, const waves::Stretch& stretch) {
    model::add_to(cycles[static_cast<size_t>(stretch.state)], stretch.duration);
    model::add_to(total, stretch.duration);
  });
  constexpr std::string_view kMeanings[] = {"has nothing to issue", "issues instructions",
                                            "is at a wait or a barrier", "waits for a pipe"};
  SheetList list{"states",
                 "By state",
                 {{"state", "State", Kind::kText},
                  {"cycles", "Cycles"},
                  {"percent", "%"},
                  {"", "The wave", Kind::kText, 1}}};
  for (size_t state = 0; state < std::size(cycles) && total != 0; ++state) {
    list.rows.push_back({{format::waves::kStateNames[state],
                          {cycles[state], "count"},
                          Datum::share(cycles[state], total),
                          kMeanings[state]},
                         cycles[state]});
  }
  sheet.lists.push_back(std::move(list));
  double most = 0;
  for (const waves::DispatchSeries& dispatch : dispatches) most = std::max(most, dispatch.resident.most());
  if (most > 0)
    sheet.fields = {{"most_resident", "Most waves at once", {static_cast<int64_t>(most), "count"}}};
}

std::vector<const Series*> columns_of(const waves::DispatchSeries& dispatch) {
  std::vector<const Series*> all;
  all.reserve(dispatch.states.size() + 1);
  for (const Series& state : dispatch.states) all.push_back(&state);
  all.push_back(&dispatch.resident);
  return all;
}

void add_changes(SheetList& list, const model::Run& run, std::vector<waves::DispatchSeries> dispatches,
                 const Limits& limits) {
  std::vector<std::pair<size_t, int64_t>> changes;
  for (size_t place = 0; place < dispatches.size(); ++place) {
    for (const int64_t time : times_of(columns_of(dispatches[place]))) changes.emplace_back(place, time);
  }
  const size_t count = changes.size();
  make_rows_lazily(list, count, limits,
                   [&run, all = std::move(dispatches), when = std::move(changes)](size_t index) {
                     const auto [place, time] = when[index];
                     SheetRow row{{run.processes[all[place].dispatch].name, {time, ""}}};
                     for (const Series* series : columns_of(all[place]))
                       row.cells.emplace_back(static_cast<int64_t>(series->at(time)), "count");
                     return row;
                   });
}

Sheet wave_states_sheet(const Selection& selection, const ReportRequest& request) {
  const WaveTrace trace(selection.run());
  SheetList changes{"rows",
                    "",
                    {dispatch_column(trace),
                     {"cycle", "From cycle"},
                     {"idle", "Idle"},
                     {"exec", "Exec"},
                     {"wait", "Wait"},
                     {"stall", "Stall"},
                     {"resident", "Resident"}}};
  SheetList means{"means", "Mean number of waves over time", changes.columns};
  std::vector<waves::DispatchSeries> dispatches = wave_series(trace, selection);
  for (const waves::DispatchSeries& dispatch : dispatches)
    add_means(means, selection.run().processes[dispatch.dispatch].name, dispatch.cycles,
              columns_of(dispatch));
  Sheet sheet =
      wave_sheet(selection.run(), "Wave states and occupancy",
                 "States are of the traced waves, and Resident counts those of all compute units. CSV "
                 "has every change.");
  sheet.lists.push_back(std::move(changes));
  add_state_totals(sheet, dispatches, trace, selection);
  sheet.lists.push_back(std::move(means));
  add_changes(sheet.lists[0], selection.run(), std::move(dispatches), request.limits);
  return sheet;
}

bool has_wave_counters(const model::Run& run) {
  if (!waves::has_waves(run)) return false;
  const auto is_placed = [&](model::StringId id) {
    return run.strings[id].find(std::string{format::waves::kCounterPlace} + "se") != std::string_view::npos;
  };
  return std::ranges::any_of(run.segments.infos(), [&](const model::SegmentInfo& info) {
    return info.counter_count > 1 && std::ranges::any_of(info.strings, is_placed);
  });
}

// The formula, or else the shares, or else all. Each is a column.
std::vector<const Series*> plotted(SheetList& means, const std::vector<Series>& counters, bool has_formula) {
  if (means.columns.size() == 2) {
    for (const Series& series : std::span(counters).first(has_formula ? 1 : counters.size())) {
      if (series.unit != counters[0].unit) break;
      means.columns.push_back(
          {series.name, series.name.substr(0, series.name.rfind("_percent")), Kind::kNumber, 1});
    }
  }
  std::vector<const Series*> all;
  for (const SheetColumn& column : std::span(means.columns).subspan(2)) {
    const auto found = std::ranges::find(counters, column.name, &Series::name);
    all.push_back(found == counters.end() ? nullptr : &*found);
  }
  return all;
}

Sheet wave_counters_sheet(const Selection& selection, const ReportRequest& request) {
  const WaveTrace trace(selection.run());
  const bool has_formula = request.metric != default_metric(selection.run());
  SheetList changes{"rows", "", {dispatch_column(trace), {"counter"}, {"cycle"}, {"value"}}};
  SheetList totals{
      "counters",
      "By counter",
      {dispatch_column(trace), {"counter", "Counter", Kind::kText}, {"mean", "Mean"}, {"max", "Max"}}};
  SheetList means{"means", "Means over time", {dispatch_column(trace), {"cycle", "From cycle"}}};
  for (const uint32_t dispatch : trace.dispatches()) {
    std::vector<Series> counters = counter_series(trace, selection, dispatch);
    if (counters.empty()) continue;
    if (has_formula) counters.insert(counters.begin(), derived_series(request.metric, counters));
    const std::string_view name = selection.run().processes[dispatch].name;
    Cycles cycles{INT64_MAX, INT64_MIN};
    for (const Series& series : counters) {
      if (series.times.empty()) continue;
      cycles = {std::min(cycles.first, series.times.front()), std::max(cycles.second, series.times.back())};
    }
    for (const Series& series : counters) {
      totals.rows.push_back({{name, series.name, Datum::real(series.mean(cycles), series.unit),
                              Datum::real(series.most(), series.unit)}});
      for (size_t i = 0; i < series.times.size(); ++i)
        changes.rows.push_back(
            {{name, series.name, {series.times[i], ""}, real_or_none(series.values[i], series.unit)}});
    }
    add_means(means, name, cycles, plotted(means, counters, has_formula));
  }
  Sheet sheet =
      wave_sheet(selection.run(), "Counters of the thread trace",
                 "Each is the count in one period, as the mean over the compute units that were read. "
                 "--metric adds a formula of them. CSV has every change.");
  sheet.lists = {std::move(changes), std::move(totals), std::move(means)};
  return sheet;
}

}  // namespace

const SheetView kWaveStatesSheet{waves::has_waves, wave_states_sheet};
const SheetView kWaveCountersSheet{has_wave_counters, wave_counters_sheet};

}  // namespace wavelens::analysis
