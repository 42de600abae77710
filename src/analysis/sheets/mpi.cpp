#include "analysis/report.hpp"
#include "analysis/sheets/call_lists.hpp"
#include "analysis/sheets/path_lists.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis {
namespace {

bool has_mpi(const model::Run& run) {
  return run.has_spans(format::category::kMpi);
}

SheetList rank_list(const std::map<int32_t, SpanStatistics>& by_rank, int64_t total) {
  SheetList list{"ranks", "", {{"rank"}, {"total"}, {"percent"}, {"count"}}};
  for (const auto& [rank, calls] : by_rank) {
    list.rows.push_back(
        {{Datum::id(rank, 0), {calls.total, "ns"}, Datum::share(calls.total, total), {calls.count, "count"}},
         calls.total});
  }
  return list;
}

// Only the sum of a span's polls is known, so each counts as their mean.
SpanStatistics calls_in(const model::Span& span, const SpanValues& values) {
  const int64_t count = std::max<int64_t>(values.find(format::value::kPolls).value_or(1), 1);
  return {count, span.duration, {span.duration / count, span.duration / count}, span.bytes};
}

Sheet mpi_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  CallsByName by_name;
  CallsByPath by_path;
  std::map<int32_t, SpanStatistics> by_rank;
  SpanStatistics total;
  selection.for_each_span(format::category::kMpi, [&](const model::Span& span, const SpanValues& values) {
    const SpanStatistics calls = calls_in(span, values);
    by_name[span.name].add(calls);
    by_path[{span.name, sheet.paths->of(span.stack == 0 ? model::kMissingStack : span.stack)}].add(calls);
    by_rank[run.process_of(span.track).rank].add(calls);
    total.add(calls);
  });

  sheet.heading = "Wall time in MPI calls, summed over ranks";
  sheet.lists = {call_name_list(run, "rows", "By name", by_name), rank_list(by_rank, total.total)};
  add_path_lists(sheet, run, by_path,
                 [&](const CallsByPath& some) { return call_path_list(run, some, total.total); });
  if (!has_mpi(run)) {
    sheet.note = "The recording has no MPI calls.";
    return sheet;
  }
  model::TimeRange of_ranks;
  for (const auto& [rank, calls] : by_rank) of_ranks.include(calls.total);
  const auto of_one = [&](int64_t ns) { return by_rank.size() > 1 ? Datum(ns, "ns") : Datum(); };
  sheet.fields = {{"mpi_time", "In calls", {total.total, "ns"}},
                  {"least_rank_time", "  least in one rank", of_one(of_ranks.low)},
                  {"most_rank_time", "  most in one rank", of_one(of_ranks.high)}};
  sheet.note = "--view ranks says how much of it was waiting, and for whom.";
  sheet.main = {"", "ns", {total.total, "ns"}, total.count};
  return sheet;
}

}  // namespace

const SheetView kMpiSheet{has_mpi, mpi_sheet};

}  // namespace wavelens::analysis
