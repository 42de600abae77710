#include "analysis/parallel/ranks.hpp"

#include <fmt/core.h>

#include "analysis/parallel/absences.hpp"
#include "analysis/parallel/delays.hpp"
#include "analysis/parallel/lateness.hpp"
#include "analysis/parallel/open_calls.hpp"
#include "analysis/report.hpp"
#include "base/rank_list.hpp"
#include "base/text.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;
using model::add_to;

// In the order of model::Match::Kind.
constexpr std::string_view kWaitKinds[] = {"late receiver", "late sender", "collective"};

bool has_ranks(const model::Run& run) {
  return run.has_messages() || run.has_spans(format::category::kMpi);
}

// A total, and whose most of it is.
template <class Key>
struct Shares {
  std::map<Key, int64_t> parts;
  int64_t total = 0;

  void add(Key key, int64_t value) {
    add_to(parts[key], value);
    add_to(total, value);
  }
  std::pair<Key, int64_t> largest() const {
    return *std::ranges::max_element(parts, {}, [](const auto& part) { return part.second; });
  }
};

struct RankTimes {
  int64_t waited = 0;
  int64_t caused = 0;
  bool is_selected = false;

  // One that is late because it waited itself only passes a delay on.
  int64_t net() const { return caused - waited; }
};

struct Cause {
  Shares<int32_t> ranks;
  Shares<PathId> waiters;
  int64_t count = 0;
};

class RanksSheet {
 public:
  explicit RanksSheet(const Selection& selection)
      : selection_(selection), run_(selection.run()), ranks_(run_), times_(ranks_.size()), sheet_(run_) {}

  Sheet make() {
    for (model::TrackId track = 0; track < run_.tracks.size(); ++track) {
      if (const auto rank = ranks_.index_of(track)) times_[*rank].is_selected |= selection_.has_track(track);
    }
    for_each_wait(selection_, [&](const Wait& wait) { add(wait); });
    delays_.trace([&](const Delays::Delay& delay, model::TrackId origin) {
      charge(selection_.has_track(origin) ? origin : delay.late, delay.start, delay.length);
    });
    sheet_.heading = "Time that ranks waited for each other";
    unmatched_ = find_unmatched(selection_);
    sheet_.lists = {rank_list(), absence_list(), open_call_list(), activity_list(), cause_list()};
    add_fields();
    sheet_.note =
        has_ranks(run_)
            ? "A wait lasts until the other rank makes its call. --view mpi has the calls' whole time."
            : "The recording has no messages or collectives.";
    if (lacks_ranks())
      sheet_.add_note(
          "Waiting for a rank that was not recorded is left out, or charged to one that it held up.");
    return std::move(sheet_);
  }

 private:
  void add(const Wait& wait) {
    const int64_t time = wait.match.waited;
    if (has_waiter(selection_, wait)) {
      add_to(by_kind_[static_cast<size_t>(wait.match.kind)], time);
      ++count_;
      if (const auto rank = ranks_.index_of(wait.track)) add_to(times_[*rank].waited, time);
    }
    const bool is_wanted = has_cause(selection_, wait);
    const bool is_traced = delays_.add(wait, is_wanted);
    if (!is_wanted) return;
    add_to(caused_, time);
    if (!is_traced) charge(wait.match.other_track, wait.span.ts, time);
    Cause& cause = causes_[{sheet_.paths->of(wait.cause_stack()), wait.span.name, wait.match.kind}];
    cause.ranks.add(run_.process_of(wait.match.other_track).rank, time);
    cause.waiters.add(sheet_.paths->of(wait.stack), time);
    ++cause.count;
  }

  void charge(model::TrackId late, int64_t start, int64_t length) {
    if (const auto rank = ranks_.index_of(late)) add_to(times_[*rank].caused, length);
    lateness_.add(late, start, length);
  }

  SheetList rank_list() const {
    SheetList list{"rows",
                   "By the waiting that a rank caused beyond its own",
                   {{"rank", "Rank"},
                    {"caused", "Caused"},
                    {"percent", "%", Kind::kNumber, 1},
                    {"waited", "Waited"},
                    {"host", "Machine", Kind::kText, 2},
                    {"job", ranks_.job_count() > 1 ? "Job" : "", Kind::kText, 3}}};
    int64_t lowest = 0;
    for (const RankTimes& times : times_) lowest = std::min(lowest, times.net());
    for (size_t i = 0; i < ranks_.size(); ++i) {
      if (!times_[i].is_selected) continue;
      list.rows.push_back({{Datum::id(ranks_[i].number, 0),
                            {times_[i].caused, "ns"},
                            Datum::share(times_[i].caused, caused_),
                            {times_[i].waited, "ns"},
                            run_.processes[ranks_[i].process].host,
                            fmt::format("{:x}", ranks_[i].job)},
                           model::saturating_sum(times_[i].net(), -lowest)});
    }
    return list;
  }

  static std::vector<SheetColumn> share_columns() {
    return {{"caused", "Caused"},
            {"percent", "%", Kind::kNumber, 3},
            {"rank", "Mostly rank"},
            {"rank_percent", "Its part", Kind::kNumber, 2}};
  }

  SheetRow share_row(const Shares<int32_t>& ranks) const {
    const auto [rank, part] = ranks.largest();
    return {{{ranks.total, "ns"},
             Datum::share(ranks.total, caused_),
             Datum::id(rank, 0),
             Datum::share(part, ranks.total)},
            ranks.total};
  }

  SheetList activity_list() {
    std::map<PathId, Shares<int32_t>> by_path;
    lateness_.charge(selection_, [&](const model::Sample& sample) {
      by_path[sheet_.paths->of(sample.stack)].add(run_.process_of(sample.track).rank, sample.value);
    });
    SheetList list{"activities", "What the late ranks were doing meanwhile, by their samples",
                   share_columns()};
    list.columns.push_back({"path", "Call path", Kind::kCallPath});
    for (const auto& [path, ranks] : by_path)
      list.rows.emplace_back(share_row(ranks)).cells.emplace_back(path);
    return list;
  }

  SheetList cause_list() const {
    SheetList list{"causes", "The calls that came late", share_columns()};
    list.columns.insert(list.columns.end(), {{"count", "Waits", Kind::kNumber, 4},
                                             {"kind", "Kind", Kind::kText, 1},
                                             {"path", "Call path", Kind::kCallPath},
                                             {"waiting_call", "", Kind::kText},
                                             {"waiting_path", "", Kind::kCallPath}});
    for (const auto& [key, cause] : causes_) {
      const auto [path, call, kind] = key;
      const PathId waiter = cause.waiters.largest().first;
      SheetRow& row = list.rows.emplace_back(share_row(cause.ranks));
      row.cells.insert(
          row.cells.end(),
          {{cause.count, "count"}, kWaitKinds[static_cast<size_t>(kind)], path, run_.strings[call], waiter});
      const std::string_view name = run_.strings[call].substr(0, run_.strings[call].find('('));
      row.remarks.push_back({fmt::format("awaited by {} in ", printable(name)), waiter});
    }
    return list;
  }

  SheetList absence_list() {
    SheetList list{"absences",
                   "Ranks that never entered a collective which others did",
                   {{"rank", "Rank"},
                    {"call", "Collective", Kind::kText},
                    {"number", "Number", Kind::kNumber, 1},
                    {"comm"},
                    {"entered", "Entered by", Kind::kNumber, 2},
                    {"comm_size", "Of", Kind::kNumber, 2},
                    {"path", "Called from", Kind::kCallPath},
                    {"last_path", "", Kind::kCallPath}}};
    for (const Absence& absence : find_absences(selection_, ranks_)) {
      const PathId last = sheet_.paths->of(absence.last_stack);
      absent_.insert(ranks_[absence.rank].number);
      list.rows.push_back({{Datum::id(ranks_[absence.rank].number, 0),
                            run_.strings[absence.call],
                            Datum::id(absence.number, 0),
                            Datum::id(absence.communicator, 0),
                            {absence.entered, "count"},
                            {absence.members, "count"},
                            sheet_.paths->of(absence.stack),
                            last},
                           absence.entered});
      if (absence.last_stack != 0) list.rows.back().remarks.push_back({"it was meanwhile in ", last});
    }
    return list;
  }

  SheetList open_call_list() const {
    SheetList list{"open_calls",
                   "Calls that had not returned",
                   {{"rank", "Rank"},
                    {"call", "Call", Kind::kText},
                    {"time", "For at least"},
                    {"peer", "Peer"},
                    {"tag", "Tag", Kind::kNumber, 1},
                    {"comm", "Communicator", Kind::kNumber, 2},
                    {"path", "Call path", Kind::kCallPath}}};
    for (const auto& [span, communicator, peer, tag] : unmatched_.open_calls) {
      list.rows.push_back({{Datum::id(run_.process_of(span.track).rank, 0),
                            run_.strings[span.name],
                            {span.duration, "ns"},
                            {peer, ""},
                            {tag, ""},
                            {communicator, ""},
                            sheet_.paths->of(span.stack)},
                           span.duration});
    }
    return list;
  }

  bool lacks_ranks() const {
    return ranks_.job_count() == 1 && ranks_.size() < run_.processes[ranks_[0].process].rank_count;
  }

  // Some rank is always the latest. It is named only if it stands out, and the waiting matters.
  std::optional<int64_t> slowest_rank() const {
    constexpr int64_t kSmallestShare = 50;  // of the run, for each rank
    if (ranks_.size() < 2 || lacks_ranks() || !selection_.filter().keeps_all_tracks()) return std::nullopt;
    const RankTimes& slowest = *std::ranges::max_element(times_, {}, &RankTimes::net);
    std::vector<int64_t> nets;
    nets.reserve(times_.size());
    for (const RankTimes& times : times_) nets.push_back(times.net());
    std::ranges::sort(nets, std::greater());
    int64_t stuck = 0;  // which would outweigh it in a job that hung
    for (const OpenCall& call : unmatched_.open_calls) add_to(stuck, call.span.duration);
    if (stuck > nets[0]) return std::nullopt;
    const model::TimeRange selected = selection_.filter().time;
    const int64_t length = std::min(selected.high, run_.last_event_ns) - std::max<int64_t>(selected.low, 0);
    if (nets[0] / 2 <= nets[1] || nets[0] <= slowest.caused / 2 || nets[0] <= length / kSmallestShare)
      return std::nullopt;
    return ranks_[&slowest - times_.data()].number;
  }

  void add_fields() {
    if (!has_ranks(run_)) return;
    const int64_t total = model::saturating_sum(by_kind_[0], model::saturating_sum(by_kind_[1], by_kind_[2]));
    sheet_.fields = {{"peer_wait_time", "Waiting, in all ranks", {total, "ns"}},
                     {"late_sender_time", "  for a late sender", {by_kind_[1], "ns"}},
                     {"late_receiver_time", "  for a late receiver", {by_kind_[0], "ns"}},
                     {"collective_wait_time", "  at collectives", {by_kind_[2], "ns"}},
                     {"polling_time",
                      unmatched_.polling_ns == 0 ? "" : "In polls that found nothing",
                      {unmatched_.polling_ns, "ns"}},
                     {"slowest_rank", "Slowest rank", {slowest_rank(), ""}},
                     {"absent_ranks", "Absent ranks", absent_text()}};
    sheet_.main = {std::string(kPeerWaitTime), "ns", {total, "ns"}, count_};
  }

  std::string absent_text() const {
    RankList list;
    for (const int32_t rank : absent_) add_rank(list, rank);
    return rank_list_text(list);
  }

  const Selection& selection_;
  const model::Run& run_;
  Ranks ranks_;
  std::vector<RankTimes> times_;
  Sheet sheet_;
  int64_t by_kind_[std::size(kWaitKinds)] = {};
  int64_t count_ = 0;
  int64_t caused_ = 0;
  std::map<std::tuple<PathId, model::StringId, model::Match::Kind>, Cause> causes_;
  Delays delays_{run_};
  Lateness lateness_;
  Unmatched unmatched_;
  std::set<int32_t> absent_;
};

Sheet ranks_sheet(const Selection& selection, const ReportRequest&) {
  return RanksSheet(selection).make();
}

}  // namespace

const SheetView kRanksSheet{has_ranks, ranks_sheet};

}  // namespace wavelens::analysis
