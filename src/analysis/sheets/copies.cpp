#include "analysis/report.hpp"
#include "analysis/sheets/path_lists.hpp"
#include "base/clock.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

struct CopyKind {
  model::StringId name;
  std::string_view memory;  // the host's

  auto operator<=>(const CopyKind&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

struct Copies {
  SpanStatistics all;
  int64_t time_with_bytes = 0;

  void add(const model::Span& span) {
    all.add(span);
    if (span.bytes >= 0) model::add_to(time_with_bytes, span.duration);
  }
  void add(const Copies& other) {
    all.add(other.all);
    model::add_to(time_with_bytes, other.time_with_bytes);
  }
};

using ByPath = std::map<std::pair<CopyKind, PathId>, Copies>;

bool has_copies(const model::Run& run) {
  return run.has_spans(format::category::kCopy) || run.has_spans(format::category::kMemset);
}

std::string_view host_memory(const SpanValues& values) {
  if (values.find(format::span_value::kMigration)) return "unified";
  const std::optional<int64_t> is_pageable = values.find(format::span_value::kPageable);
  return !is_pageable ? "" : *is_pageable != 0 ? "pageable" : "pinned";
}

std::vector<SheetColumn> columns() {
  return {{"total", "Time"},
          {"percent", "%", Kind::kNumber, 5},
          {"count", "Count", Kind::kNumber, 3},
          {"bytes", "Bytes", Kind::kNumber, 1},
          {"mean_bytes", "Each", Kind::kNumber, 6},
          {"bytes_per_second", "Bandwidth", Kind::kNumber, 2},
          {"name", "Direction", Kind::kText},
          {"host_memory", "Host memory", Kind::kText, 4}};
}

SheetRow row_of(const model::Run& run, const CopyKind& kind, const Copies& copies, int64_t total) {
  const SpanStatistics& all = copies.all;
  const bool has_bytes = all.bytes >= 0;
  const double rate = static_cast<double>(all.bytes) * kSecond / static_cast<double>(copies.time_with_bytes);
  return {{{all.total, "ns"},
           Datum::share(all.total, total),
           {all.count, "count"},
           has_bytes ? Datum(all.bytes, "bytes") : Datum(),
           has_bytes ? Datum(all.bytes / all.count, "bytes") : Datum(),
           has_bytes && copies.time_with_bytes > 0 ? Datum::real(rate, "bytes/s") : Datum(),
           run.strings[kind.name],
           kind.memory},
          all.total};
}

SheetList path_list(const model::Run& run, const ByPath& by_path, int64_t total) {
  SheetList paths{"paths", "By call path", columns()};
  for (const size_t only_in_data : {1, 4, 7}) paths.columns[only_in_data].title.clear();
  paths.columns.push_back({"path", "Call path", Kind::kCallPath});
  for (const auto& [key, copies] : by_path)
    paths.rows.emplace_back(row_of(run, key.first, copies, total)).cells.emplace_back(key.second);
  return paths;
}

Sheet copies_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  SpanStatistics total;
  std::map<CopyKind, Copies> by_kind;
  ByPath by_path;
  selection.for_each_gpu_work([&](const model::Span& span, const SpanValues& values) {
    if (run.strings[span.category] == format::category::kKernel) return;
    const CopyKind kind{span.name, host_memory(values)};
    total.add(span);
    by_kind[kind].add(span);
    by_path[{kind, sheet.paths->of(span.stack == 0 ? model::kMissingStack : span.stack)}].add(span);
  });

  SheetList kinds{"rows", "By direction", columns()};
  for (const auto& [kind, copies] : by_kind) kinds.rows.push_back(row_of(run, kind, copies, total.total));

  sheet.heading = "Copies and memsets on GPUs";
  sheet.note = has_copies(run) ? "Bandwidth is the bytes over the device's own time for them."
                               : "The recording has no GPU copies or memsets.";
  sheet.lists = {std::move(kinds)};
  add_path_lists(sheet, run, by_path, [&](const ByPath& some) { return path_list(run, some, total.total); });
  if (has_copies(run)) sheet.main = {std::string(kGpuTime), "ns", {total.total, "ns"}, total.count};
  return sheet;
}

}  // namespace

const SheetView kCopiesSheet{has_copies, copies_sheet};

}  // namespace wavelens::analysis
