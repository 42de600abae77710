#include <algorithm>

#include "analysis/render/wording.hpp"
#include "analysis/report.hpp"
#include "analysis/sheets/sums.hpp"
#include "format/metrics.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis {
namespace {

namespace metric = format::metric;
using Kind = SheetColumn::Kind;

using LockKey = std::pair<uint32_t, std::string_view>;  // an address means something only in its process

struct Lock {
  SpanStatistics waits;
  std::map<std::pair<PathId, PathId>, SpanStatistics> by_waiter_and_holder;
};

bool has_locks(const model::Run& run) {
  return run.find_metric(metric::kLockWaitTime).has_value();
}

model::StackId stack_of(const model::Run& run, model::SpanId span) {
  const size_t index = run.segments.index_of_span(span);
  return run.segments.load(index)->spans[span - run.segments.infos()[index].first_span].stack;
}

std::map<LockKey, Lock> find_locks(const Selection& selection, PathTable& paths) {
  const model::Run& run = selection.run();
  std::map<LockKey, Lock> locks;
  selection.for_each_span(format::category::kLock, [&](const model::Span& span, const SpanValues&) {
    if (span.link_out != 0) return;  // a release
    const SpanStatistics wait{1, span.duration, {span.duration, span.duration}};
    Lock& lock = locks[{run.tracks[span.track].process, run.strings[span.name]}];
    lock.waits.add(wait);
    const PathId waiter =
        paths.of(span.stack == 0 || span.inherits_stack ? model::kMissingStack : span.stack);
    lock.by_waiter_and_holder[{waiter, span.cause == 0 ? PathId::kNone : paths.of(stack_of(run, span.cause))}]
        .add(wait);
  });
  return locks;
}

// The heaviest first.
std::vector<std::pair<int64_t, PathId>> ranked_paths(const Lock& lock, bool wants_holders) {
  std::map<PathId, int64_t> by_path;
  for (const auto& [pair, waits] : lock.by_waiter_and_holder)
    model::add_to(by_path[wants_holders ? pair.second : pair.first], waits.total);
  std::vector<std::pair<int64_t, PathId>> ranked;
  for (const auto& [path, total] : by_path) {
    if (path != PathId::kNone) ranked.emplace_back(total, path);
  }
  std::sort(ranked.rbegin(), ranked.rend());
  return ranked;
}

// A thread that waits on one of these has nothing to do yet, and often that is as it should be. It takes the
// name of a lock, or the label that ends a path.
bool is_for_idling(std::string_view name) {
  if (name.starts_with('[')) name.remove_prefix(1);
  return name.starts_with("condition") || name.starts_with("barrier");
}

void add_top_paths(SheetRow& row, const Lock& lock, bool wants_holders, std::string_view verb,
                   size_t most_shown) {
  const auto ranked = ranked_paths(lock, wants_holders);
  row.cells.emplace_back(ranked.empty() ? PathId::kNone : ranked[0].second);
  for (size_t i = 0; i < std::min(ranked.size(), most_shown); ++i) {
    if (i != 0 && ranked[i].first < lock.waits.total / 5) break;
    row.remarks.push_back(
        {render::share_text(ranked[i].first, lock.waits.total).append(verb), ranked[i].second});
  }
}

std::string_view holder_verb(std::string_view lock) {
  if (lock.starts_with("condition")) return " signalled by ";
  return lock.starts_with("barrier") ? " for the last to come, " : " released by ";
}

void add_lock_lists(const Selection& selection, int64_t total, Sheet& sheet) {
  const model::Run& run = selection.run();
  SheetList locks{"rows",
                  "",
                  {{"wait_time", "Waiting"},
                   {"percent", "%", Kind::kNumber, 3},
                   {"count", "Waits", Kind::kNumber, 1},
                   {"mean", "Mean", Kind::kNumber, 5},
                   {"max", "Max", Kind::kNumber, 4},
                   {"pid", "PID", Kind::kNumber, 2},
                   {"lock", "Lock", Kind::kFunction},
                   {"top_waiter"},
                   {"top_holder"}}};
  SheetList pairs{"pairs",
                  "",
                  {{"pid"},
                   {"lock"},
                   {"wait_time"},
                   {"count"},
                   {"waiter", "", Kind::kCallPath},
                   {"holder", "", Kind::kCallPath}}};
  SheetList contended{"", "Mutexes, rwlocks and spin locks", locks.columns};
  SheetList idle{"", "Conditions and barriers, where threads wait for work or for each other", locks.columns};
  for (const auto& [key, lock] : find_locks(selection, *sheet.paths)) {
    const Datum pid = Datum::id(run.processes.at(key.first).pid);
    const SpanStatistics& all = lock.waits;
    SheetRow row{{{all.total, "ns"},
                  Datum::share(all.total, std::max(total, all.total)),
                  {all.count, "count"},
                  {all.mean(), "ns"},
                  {all.durations.high, "ns"},
                  pid,
                  key.second},
                 all.total};
    const bool is_idle = is_for_idling(key.second);
    add_top_paths(row, lock, false, " in ", is_idle ? 1 : 2);
    add_top_paths(row, lock, true, holder_verb(key.second), is_idle ? 1 : 2);
    (is_idle ? idle : contended).rows.push_back(row);
    locks.rows.push_back(std::move(row));
    for (const auto& [pair, waits] : lock.by_waiter_and_holder)
      pairs.rows.push_back(
          {{pid, key.second, {waits.total, "ns"}, {waits.count, "count"}, pair.first, pair.second},
           waits.total});
  }
  int64_t listed = 0;
  for (const SheetRow& row : locks.rows) model::add_to(listed, row.weight);
  if (listed < total - total / 100) {
    sheet.note = render::share_text(total - listed, total) +
                 " of the waiting was in waits too short and many to store one by one. It is missing only "
                 "from the lists by lock.";
  }
  sheet.lists = {std::move(locks), std::move(pairs), std::move(contended), std::move(idle)};
}

SheetList path_list(std::string name, std::string title, const std::map<PathId, Sums>& by_path) {
  const int64_t total = total_of(by_path)[0];
  SheetList list{
      std::move(name),
      std::move(title),
      {{"wait_time", "Waiting"}, {"percent", "%", Kind::kNumber, 1}, {"path", "Call path", Kind::kCallPath}}};
  for (const auto& [path, sums] : by_path)
    list.rows.push_back({{{sums[0], "ns"}, Datum::share(sums[0], total), path}, sums[0]});
  return list;
}

std::map<PathId, Sums> without_idling(const Sheet& sheet, const model::Run& run,
                                      std::map<PathId, Sums> by_path) {
  std::erase_if(by_path, [&](const auto& entry) {
    return is_for_idling(run.function_of(sheet.paths->leaf(entry.first)));
  });
  return by_path;
}

// Programs get each list whole. People get contention first, and then a little of the idling.
Sheet locks_sheet(const Selection& selection, const ReportRequest& request) {
  constexpr size_t kIdleRows = 3;
  const model::Run& run = selection.run();
  Sheet sheet(run);
  const auto waiters = sums_by_path(selection, {metric::kLockWaitTime}, *sheet.paths);
  const Sums total = total_of(waiters);
  add_lock_lists(selection, total[0], sheet);
  const auto holders = sums_by_path(selection, {metric::kLockBlameTime}, *sheet.paths);
  const auto contenders = without_idling(sheet, run, waiters);
  const int64_t contention = total_of(contenders)[0];
  if (request.limits == find_view(request.view).for_reading) sheet.lists.back().rank({.rows = kIdleRows});
  sheet.lists.insert(
      sheet.lists.end() - 1,
      {path_list("", "Their holders, by the waiting that they caused", without_idling(sheet, run, holders)),
       path_list("", "Their waiters", contenders), path_list("holders", "", holders),
       path_list("waiters", "", waiters)});

  const bool is_measured = has_locks(run) || !run.fact(format::fact::kLocks).empty();
  sheet.heading = "Waiting for locks";
  if (!has_locks(run))
    sheet.note =
        is_measured ? "No wait for a lock was recorded." : "Locks were not recorded. Record with --locks.";
  const auto time = [&](int64_t ns) { return is_measured ? Datum(ns, "ns") : Datum(); };
  sheet.fields = {{"lock_wait_time", "Waiting", time(total[0])},
                  {"contention_time", "  for mutexes, rwlocks and spin locks", time(contention)},
                  {"", "  on conditions and barriers", time(total[0] - contention)}};
  if (is_measured) sheet.main = {std::string(metric::kLockWaitTime), "ns", {total[0], "ns"}, total.samples};
  return sheet;
}

}  // namespace

const SheetView kLocksSheet{has_locks, locks_sheet};

}  // namespace wavelens::analysis
