// Every wave of a thread trace, and their sums by kernel.

#include <array>

#include "analysis/sheets/wave_lists.hpp"
#include "analysis/waves/series.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;
using waves::Wave;
using waves::WaveTrace;
using StateCycles = std::array<int64_t, std::size(format::waves::kStateNames)>;

SheetList wave_list(const WaveTrace& trace, const Selection& selection) {
  const model::Run& run = trace.run();
  SheetList list{"rows",
                 "By wave, the traced ones first",
                 {{"wave", "Wave"},
                  {"place", "Place", Kind::kText, 1},
                  {"begin", "Begin", Kind::kNumber, 3},
                  {"cycles", "Cycles"},
                  {"instructions", "Instructions", Kind::kNumber, 2},
                  {"idle_percent", "Idle", Kind::kNumber, 2},
                  {"exec_percent", "Exec"},
                  {"wait_percent", "Wait"},
                  {"stall_percent", "Stall"},
                  dispatch_column(trace),
                  {"kernel", "Kernel", Kind::kFunction, 4}}};
  std::map<int64_t, StateCycles> states;
  trace.for_each_stretch(selection, [&](const Wave& wave, const waves::Stretch& stretch) {
    model::add_to(states[wave.number][static_cast<size_t>(stretch.state)], stretch.duration);
  });
  for (const Wave& wave : trace.waves()) {
    if (!trace.has(selection, wave)) continue;
    std::vector<Datum> cells = {Datum::id(wave.number),
                                run.tracks[wave.track].name,
                                {wave.begin, ""},
                                {wave.end - wave.begin, "count"},
                                {wave.steps, "count"}};
    int64_t total = 0;
    for (const int64_t cycles : states[wave.number]) model::add_to(total, cycles);
    for (const int64_t cycles : states[wave.number])
      cells.push_back(total == 0 ? Datum() : Datum::share(cycles, total));
    cells.insert(cells.end(), {run.processes[wave.dispatch].name, run.strings[wave.kernel]});
    list.rows.push_back({std::move(cells), wave.steps ? 1 : 0});
  }
  return list;
}

struct KernelWaves {
  int64_t count = 0;
  int64_t traced = 0;
  int64_t cycles = 0;
  model::Range<int64_t> lengths;
  std::set<std::pair<int64_t, int64_t>> units;
};

SheetList kernel_list(const WaveTrace& trace, const Selection& selection) {
  const model::Run& run = trace.run();
  SheetList list{"kernels",
                 "By kernel",
                 {{"waves", "Waves"},
                  {"traced", "Traced", Kind::kNumber, 1},
                  {"most_resident", "Most at once", Kind::kNumber, 1},
                  {"compute_units", "Compute units", Kind::kNumber, 2},
                  {"mean_cycles", "Mean cycles"},
                  {"min_cycles", "Min", Kind::kNumber, 3},
                  {"max_cycles", "Max", Kind::kNumber, 3},
                  dispatch_column(trace),
                  {"kernel", "Kernel", Kind::kFunction}}};
  std::map<std::pair<uint32_t, std::string_view>, KernelWaves> kernels;
  for (const Wave& wave : trace.waves()) {
    if (!trace.has(selection, wave)) continue;
    KernelWaves& kernel = kernels[{wave.dispatch, run.strings[wave.kernel]}];
    ++kernel.count;
    kernel.traced += wave.steps ? 1 : 0;
    model::add_to(kernel.cycles, wave.end - wave.begin);
    kernel.lengths.include(wave.end - wave.begin);
    kernel.units.emplace(wave.engine, wave.unit);
  }
  for (const waves::DispatchSeries& series : wave_series(trace, selection)) {
    for (const waves::Series& resident : series.kernels) {
      const KernelWaves& kernel = kernels.at({series.dispatch, resident.name});
      list.rows.push_back({{{kernel.count, "count"},
                            {kernel.traced, "count"},
                            {static_cast<int64_t>(resident.most()), "count"},
                            {std::ssize(kernel.units), "count"},
                            {kernel.cycles / kernel.count, "count"},
                            {kernel.lengths.low, "count"},
                            {kernel.lengths.high, "count"},
                            run.processes[series.dispatch].name,
                            resident.name},
                           kernel.cycles});
    }
  }
  return list;
}

Sheet waves_sheet(const Selection& selection, const ReportRequest&) {
  const WaveTrace trace(selection.run());
  Sheet sheet =
      wave_sheet(selection.run(), "Waves of the thread trace",
                 "Of a wave outside the traced compute unit, only the beginning and end are known. For "
                 "one that was traced, use --wave with --view wave-code or wave-steps.");
  sheet.lists = {wave_list(trace, selection), kernel_list(trace, selection)};
  return sheet;
}

}  // namespace

const SheetView kWavesSheet{waves::has_waves, waves_sheet};

}  // namespace wavelens::analysis
