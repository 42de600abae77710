#include "analysis/report.hpp"
#include "analysis/sheets/sums.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis {
namespace {

namespace metric = format::metric;
using Kind = SheetColumn::Kind;

enum : uint8_t { kWait, kGil, kCpu, kRunnable };

bool has_waiting(const model::Run& run) {
  return run.find_metric(metric::kWaitTime) || run.find_metric(metric::kRunnableTime);
}

int64_t wall_of(const Sums& sums) {
  return model::saturating_sum(sums[kCpu], model::saturating_sum(sums[kWait], sums[kRunnable]));
}

// Only a run in which some thread waited for it is known to have a GIL.
Datum gil_time(const model::Run& run, const Sums& sums) {
  return run.find_metric(metric::kGilWaitTime) ? Datum(sums[kGil], "ns") : Datum();
}

SheetList thread_list(const model::Run& run, const std::map<model::TrackId, Sums>& by_track) {
  SheetList list{"rows",
                 "Each thread's wall time",
                 {{"track"},
                  {"wall_time", "Wall", Kind::kNumber},
                  {"cpu_time", "CPU"},
                  {"", "%", Kind::kNumber, 6},
                  {"wait_time", "Waiting"},
                  {"", "%", Kind::kNumber, 6},
                  {"runnable_time", "Runnable", Kind::kNumber, 2},
                  {"gil_wait_time", "For GIL", Kind::kNumber, 3},
                  {"pid", "PID", Kind::kNumber, 4},
                  {"process", "Process", Kind::kText, 7},
                  {"tid", "TID", Kind::kNumber, 1},
                  {"thread", "Thread", Kind::kText}}};
  for (const auto& [id, sums] : by_track) {
    const int64_t wall = wall_of(sums);
    list.rows.push_back({{Datum::id(id, 0),
                          {wall, "ns"},
                          {sums[kCpu], "ns"},
                          Datum::share(sums[kCpu], wall),
                          {sums[kWait], "ns"},
                          Datum::share(sums[kWait], wall),
                          {sums[kRunnable], "ns"},
                          gil_time(run, sums),
                          Datum::id(run.process_of(id).pid),
                          run.process_of(id).name,
                          Datum::id(run.tracks[id].tid),
                          run.tracks[id].name},
                         wall});
  }
  return list;
}

SheetList path_list(const model::Run& run, const std::map<PathId, Sums>& by_path, int64_t total) {
  SheetList list{"paths",
                 "Where they waited",
                 {{"wait_time", "Waiting"},
                  {"percent", "%", Kind::kNumber, 1},
                  {"gil_wait_time"},
                  {"path", "Call path", Kind::kCallPath}}};
  for (const auto& [path, sums] : by_path)
    list.rows.push_back(
        {{{sums[kWait], "ns"}, Datum::share(sums[kWait], total), gil_time(run, sums), path}, sums[kWait]});
  return list;
}

Sheet waiting_sheet(const Selection& all, const ReportRequest&) {
  const Selection selection = all.without_own_threads();
  const model::Run& run = selection.run();
  const bool is_measured = has_waiting(run);
  const auto by_track = is_measured ? sums_by_track(selection, {metric::kWaitTime, metric::kGilWaitTime,
                                                                format::kCpuTime, metric::kRunnableTime})
                                    : std::map<model::TrackId, Sums>();
  const Sums total = total_of(by_track);
  const auto time = [&](int64_t ns) { return is_measured ? Datum(ns, "ns") : Datum(); };

  Sheet sheet(run);
  sheet.heading = "Time on and off the CPU, summed over threads";
  sheet.note =
      is_measured
          ? "Waiting is time spent blocked. Runnable is time spent ready to run, but with no processor."
          : "No waiting was recorded: the program was too short or never waited, or --no-waiting was given.";
  sheet.fields = {{"wall_time", "Wall", time(wall_of(total))},
                  {"cpu_time", "CPU", time(total[kCpu])},
                  {"wait_time", "Waiting", time(total[kWait])},
                  {"gil_wait_time", "  for the GIL", gil_time(run, total)},
                  {"runnable_time", "Runnable", time(total[kRunnable])}};
  sheet.lists = {
      thread_list(run, by_track),
      path_list(run, sums_by_path(selection, {metric::kWaitTime, metric::kGilWaitTime}, *sheet.paths),
                total[kWait])};
  if (is_measured) sheet.main = {std::string(metric::kWaitTime), "ns", {total[kWait], "ns"}, total.samples};
  return sheet;
}

}  // namespace

const SheetView kWaitingSheet{has_waiting, waiting_sheet};

}  // namespace wavelens::analysis
