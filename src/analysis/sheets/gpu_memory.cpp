#include "analysis/report.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

bool has_allocations(const model::Run& run) {
  return run.has_spans(format::category::kGpuAlloc);
}

SheetList peak_list(const Selection& selection) {
  const model::Run& run = selection.run();
  struct Use {
    model::Counter peak;
    model::Counter last;
  };
  std::map<model::TrackId, Use> uses;
  selection.for_each_counter([&](const model::Counter& counter) {
    if (run.strings[counter.name] != format::counter::kGpuAllocatedBytes || !(counter.value < 1e18)) return;
    Use& use = uses.try_emplace(counter.track, Use{counter, counter}).first->second;
    if (counter.value > use.peak.value) use.peak = counter;
    if (counter.ts >= use.last.ts) use.last = counter;
  });

  SheetList list{"rows",
                 "In use by each process",
                 {{"peak_bytes", "Peak"},
                  {"peak_ts", "At", Kind::kNumber, 2},
                  {"last_bytes", "At the end", Kind::kNumber, 1},
                  {"pid", "PID"},
                  {"process", "Process", Kind::kText, 3},
                  {"device"},
                  {"name", "Device", Kind::kText}}};
  for (const auto& [track, use] : uses) {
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

Sheet gpu_memory_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  SpanStatistics total;
  std::map<std::pair<model::StringId, PathId>, SpanStatistics> by_path;
  selection.for_each_span(format::category::kGpuAlloc, [&](const model::Span& span, const SpanValues&) {
    if (span.bytes < 0) return;
    total.add(span);
    by_path[{span.name, sheet.paths->of(span.stack == 0 ? model::kMissingStack : span.stack)}].add(span);
  });

  SheetList paths{"paths",
                  "Allocated, by call path",
                  {{"bytes", "Bytes"},
                   {"percent", "%", Kind::kNumber, 3},
                   {"count", "Count", Kind::kNumber, 2},
                   {"memory", "Memory", Kind::kText, 1},
                   {"path", "Call path", Kind::kCallPath}}};
  for (const auto& [key, some] : by_path) {
    paths.rows.push_back({{{some.bytes, "bytes"},
                           Datum::share(some.bytes, total.bytes),
                           {some.count, "count"},
                           run.strings[key.first],
                           key.second},
                          some.bytes});
  }

  sheet.heading = "Memory from GPU runtimes";
  sheet.note = has_allocations(run)
                   ? "Pinned memory is the host's, and is not counted as in use. A framework's "
                     "own pool shows only when it grows or shrinks."
                   : "The recording has no allocations of GPU memory.";
  sheet.lists = {peak_list(selection), std::move(paths)};
  if (has_allocations(run))
    sheet.main = {"", "bytes", {std::max<int64_t>(total.bytes, 0), "bytes"}, total.count};
  return sheet;
}

}  // namespace

const SheetView kGpuMemorySheet{has_allocations, gpu_memory_sheet};

}  // namespace wavelens::analysis
