#include "analysis/report.hpp"
#include "analysis/sheets/sums.hpp"
#include "format/metrics.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis {
namespace {

namespace metric = format::metric;
using Kind = SheetColumn::Kind;

enum : uint8_t { kAllocated, kCount, kPeak, kLeaked };

bool has_heap(const model::Run& run) {
  return run.find_metric(metric::kAllocBytes) || run.find_metric(metric::kPeakBytes);
}

// They are stored when a process ends, and belong to no one thread.
bool knows_peak_and_leaks(const Selection& selection) {
  return selection.run().find_metric(metric::kPeakBytes) && selection.filter().threads.empty();
}

SheetList allocation_list(const std::map<PathId, Sums>& by_path, int64_t total, bool knows_peak) {
  SheetList list{"rows",
                 "Allocated",
                 {{"alloc_bytes", "Bytes"},
                  {"percent", "%", Kind::kNumber, 2},
                  {"alloc_count", "Count", Kind::kNumber, 1},
                  {"peak_bytes"},
                  {"leak_bytes"},
                  {"path", "Call path", Kind::kCallPath}}};
  for (const auto& [path, sums] : by_path) {
    list.rows.push_back({{{sums[kAllocated], "bytes"},
                          Datum::share(sums[kAllocated], total),
                          {sums[kCount], "count"},
                          knows_peak ? Datum(sums[kPeak], "bytes") : Datum(),
                          knows_peak ? Datum(sums[kLeaked], "bytes") : Datum(),
                          path},
                         sums[kAllocated]});
  }
  return list;
}

SheetList in_use_list(std::string name, std::string title, const std::map<PathId, Sums>& by_path,
                      size_t which) {
  const int64_t total = total_of(by_path)[which];
  SheetList list{
      std::move(name),
      std::move(title),
      {{"bytes", "Bytes"}, {"percent", "%", Kind::kNumber, 1}, {"path", "Call path", Kind::kCallPath}}};
  for (const auto& [path, sums] : by_path) {
    if (sums[which] != 0)
      list.rows.push_back({{{sums[which], "bytes"}, Datum::share(sums[which], total), path}, sums[which]});
  }
  return list;
}

std::string note_on(const model::Run& run) {
  const std::string_view mode = run.fact(format::fact::kHeap);
  if (!has_heap(run))
    return mode.empty() ? "Allocations were not recorded. Record with --heap."
                        : "No allocation was recorded.";
  std::string note =
      mode == "sampled" ? "These are estimates from samples; --heap=exact counts every block." : "";
  if (!run.find_metric(metric::kPeakBytes))
    return note + (note.empty() ? "" : " ") + "The peak and leaks are stored when a process ends.";
  return note;
}

std::map<uint32_t, int64_t> peaks_by_process(const Selection& selection) {
  const model::Run& run = selection.run();
  std::map<uint32_t, int64_t> peaks;
  selection.for_each_sample(run.find_metric(metric::kPeakBytes), [&](const model::Sample& sample) {
    model::add_to(peaks[run.tracks[sample.track].process], sample.value);
  });
  return peaks;
}

Sheet heap_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  const auto by_path = sums_by_path(
      selection, {metric::kAllocBytes, metric::kAllocCount, metric::kPeakBytes, metric::kLeakBytes},
      *sheet.paths);
  const Sums total = total_of(by_path);
  const bool is_measured = has_heap(run);
  const bool knows_peak = knows_peak_and_leaks(selection);

  const auto peaks = knows_peak ? peaks_by_process(selection) : std::map<uint32_t, int64_t>();
  const bool has_several = peaks.size() > 1;
  int64_t largest = 0;
  for (const auto& [process, peak] : peaks) largest = std::max(largest, peak);

  sheet.heading = "Heap memory by call path";
  sheet.note = note_on(run);
  sheet.fields = {{"mode", "", run.fact(format::fact::kHeap)},
                  {"alloc_bytes", "Allocated", is_measured ? Datum(total[kAllocated], "bytes") : Datum()},
                  {"alloc_count", "Allocations", is_measured ? Datum(total[kCount], "count") : Datum()},
                  {"largest_peak_bytes", has_several ? "Peak of the largest process" : "Peak",
                   knows_peak ? Datum(largest, "bytes") : Datum()},
                  {"peak_bytes", has_several ? "Sum of all processes' peaks" : "",
                   knows_peak ? Datum(total[kPeak], "bytes") : Datum()},
                  {"leak_bytes", "Not freed", knows_peak ? Datum(total[kLeaked], "bytes") : Datum()}};
  sheet.lists = {
      allocation_list(by_path, total[kAllocated], knows_peak),
      in_use_list("peak", has_several ? "In use at each process's own peak, summed" : "In use at the peak",
                  by_path, kPeak),
      in_use_list("leaks", "Not freed at the end", by_path, kLeaked)};
  if (is_measured)
    sheet.main = {std::string(metric::kAllocBytes), "bytes", {total[kAllocated], "bytes"}, total.samples};
  return sheet;
}

}  // namespace

const SheetView kHeapSheet{has_heap, heap_sheet};

}  // namespace wavelens::analysis
