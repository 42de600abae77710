#include "analysis/report.hpp"
#include "analysis/sheets/path_lists.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;
using ByPath = std::map<std::pair<model::StringId, PathId>, SpanStatistics>;

constexpr std::string_view kNoCall = "[no call: such as a module's static variables]";

bool has_allocations(const model::Run& run) {
  return run.has_spans(format::category::kGpuAlloc);
}

struct Use {
  model::Counter peak;
  model::Counter last;
};

// By process: whether the selection has a track of it, and it lived into the selected time.
std::vector<bool> selected_processes(const Selection& selection) {
  const model::Run& run = selection.run();
  std::vector<bool> has_track(run.processes.size());
  for (model::TrackId id = 0; id < run.tracks.size(); ++id) {
    if (selection.has_track(id) && run.tracks[id].is_of_process()) has_track[run.tracks[id].process] = true;
  }
  std::vector<bool> result(run.processes.size());
  for (const model::SegmentInfo& info : run.segments.infos()) {
    if (info.times.high < selection.filter().time.low) continue;
    for (const model::TrackId id : info.tracks) {
      if (id != model::kNoTrack && run.tracks[id].is_of_process())
        result[run.tracks[id].process] = has_track[run.tracks[id].process];
    }
  }
  return result;
}

std::map<model::TrackId, Use> uses_by_track(const Selection& selection) {
  const model::Run& run = selection.run();
  const model::TimeRange time = selection.filter().time;
  const std::vector<bool> processes = selected_processes(selection);
  std::map<model::TrackId, Use> uses;
  Selection(run, {.time = {INT64_MIN, time.high}}).for_each_counter([&](model::Counter counter) {
    const model::Track& track = run.tracks[counter.track];
    if (run.strings[counter.name] != format::counter::kGpuAllocatedBytes || !(counter.value < 1e18)) return;
    if (!track.is_of_process() || !processes[track.process]) return;
    // The last value before the selected time still holds at its start.
    const bool is_earlier = counter.ts < time.low;
    counter.ts = std::max(counter.ts, time.low);
    Use& use = uses.try_emplace(counter.track, Use{counter, counter}).first->second;
    if (counter.ts >= use.last.ts) use.last = counter;
    if ((is_earlier && use.last.ts == time.low) || counter.value > use.peak.value) use.peak = counter;
  });
  return uses;
}

SheetList peak_list(const Selection& selection) {
  const model::Run& run = selection.run();
  SheetList list{"rows",
                 "In use by each process",
                 {{"peak_bytes", "Peak"},
                  {"peak_ts", "At", Kind::kNumber, 2},
                  {"last_bytes", "At the end", Kind::kNumber, 1},
                  {"pid", "PID"},
                  {"process", "Process", Kind::kText, 3},
                  {"device"},
                  {"name", "Device", Kind::kText}}};
  for (const auto& [track, use] : uses_by_track(selection)) {
    const auto bytes = [](const model::Counter& counter) {
      return static_cast<int64_t>(std::max(counter.value, 0.0));
    };
    list.rows.push_back({{{bytes(use.peak), "bytes"},
                          {use.peak.ts, "ns"},
                          {bytes(use.last), "bytes"},
                          Datum::id(run.process_of(track).pid),
                          run.process_of(track).name,
                          Datum::id(run.tracks[track].device, 0),
                          run.tracks[track].name},
                         bytes(use.peak)});
  }
  return list;
}

SheetList path_list(const model::Run& run, const ByPath& by_path, int64_t total) {
  SheetList paths{"paths",
                  "Allocated, by call path",
                  {{"bytes", "Bytes"},
                   {"percent", "%", Kind::kNumber, 3},
                   {"count", "Count", Kind::kNumber, 2},
                   {"memory", "Memory", Kind::kText, 1},
                   {"path", "Call path", Kind::kCallPath}}};
  for (const auto& [key, some] : by_path) {
    paths.rows.push_back({{{some.bytes, "bytes"},
                           Datum::share(some.bytes, total),
                           {some.count, "count"},
                           run.strings[key.first],
                           key.second == PathId::kNone ? Datum(kNoCall) : Datum(key.second)},
                          some.bytes});
  }
  return paths;
}

Sheet gpu_memory_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  SpanStatistics total;
  ByPath by_path;
  const Selection all(run, {.time = selection.filter().time});
  all.for_each_span(format::category::kGpuAlloc, [&](const model::Span& span, const SpanValues&) {
    if (span.bytes < 0 || !selection.has_stack(span.stack)) return;
    if (!selection.has_track(span.track) && !selection.has_track(span.cause_track)) return;
    total.add(span);
    const model::StackId stack = span.stack == 0 && span.cause != 0 ? model::kMissingStack : span.stack;
    by_path[{span.name, sheet.paths->of(stack)}].add(span);
  });

  sheet.heading = "Memory from GPU runtimes";
  sheet.note = has_allocations(run)
                   ? "Pinned memory is the host's, and is not counted as in use. A framework's "
                     "own pool shows only when it grows or shrinks."
                   : "The recording has no allocations of GPU memory.";
  if (has_allocations(run) && !(selection.filter().threads.empty() && selection.filter().names.empty()))
    sheet.add_note("What is in use is the whole process's, whatever the filter.");
  sheet.lists = {peak_list(selection)};
  add_path_lists(sheet, run, by_path, [&](const ByPath& some) { return path_list(run, some, total.bytes); });
  if (has_allocations(run))
    sheet.main = {"", "bytes", {std::max<int64_t>(total.bytes, 0), "bytes"}, total.count};
  return sheet;
}

}  // namespace

const SheetView kGpuMemorySheet{has_allocations, gpu_memory_sheet};

}  // namespace wavelens::analysis
