#include "analysis/parallel/absences.hpp"

#include <map>
#include <set>

#include "analysis/coverage.hpp"
#include "base/clock.hpp"
#include "base/rank_list.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis {
namespace {

namespace value = format::value;

struct Entry {
  int64_t number = -1;
  model::StringId call = 0;
  model::StackId stack = 0;
  model::TrackId track = model::kNoTrack;
  int64_t ts = 0;
};

struct Communicator {
  int64_t size = 0;
  std::map<uint32_t, Entry> last_entries;  // by rank
};

using Communicators = std::map<std::pair<uint64_t, int64_t>, Communicator>;  // by job and id

void for_each_entry(const Selection& selection, const Ranks& ranks, const auto& visit) {
  constexpr std::string_view kCategories[] = {format::category::kMpi, format::category::kMessage,
                                              format::category::kCollective};
  selection.for_each_span_among(kCategories, [&](const model::Span& span, const SpanValues& values) {
    const std::optional<int64_t> size = values.find(value::kCommunicatorSize);
    const std::optional<uint32_t> rank = size ? ranks.index_of(span.track) : std::nullopt;
    if (!rank) return;
    std::optional<int64_t> number = values.find(value::kCollective);
    if (!number) number = values.find(value::kStarted);
    if (!number) return;
    visit(std::pair(ranks[*rank].job, values.find(value::kCommunicator).value_or(0)), *size, *rank,
          Entry{*number, span.name, span.stack, span.track, span.ts});
  });
}

// Who its members are is known from their calls, unless it has all ranks of the job.
void add_silent_members(const model::Run& run, const Ranks& ranks, uint64_t job, Communicator& communicator) {
  if (std::ssize(communicator.last_entries) >= communicator.size) return;
  for (uint32_t rank = 0; rank < ranks.size(); ++rank) {
    if (ranks[rank].job == job && run.processes[ranks[rank].process].rank_count == communicator.size)
      communicator.last_entries.try_emplace(rank);
  }
}

// What a rank did while the others waited. Its very last sample may be of its exit, or time left over.
class Whereabouts {
 public:
  void add(const model::Sample& sample, Absence& absence) {
    if (sample.ts > absence.last_seen && heaviest_ == 0) absence.last_stack = sample.stack;
    absence.last_seen = std::max(absence.last_seen, sample.ts);
    if (sample.ts <= absence.entered_at) return;
    int64_t& total = totals_[sample.stack];
    model::add_to(total, std::min(sample.value, model::saturating_sum(sample.ts, -absence.entered_at)));
    if (total <= heaviest_) return;
    heaviest_ = total;
    absence.last_stack = sample.stack;
  }

 private:
  std::map<model::StackId, int64_t> totals_;
  int64_t heaviest_ = 0;
};

// On the thread that made its last call, or else on its first one.
void find_last_stacks(const Selection& selection, const Ranks& ranks,
                      const std::vector<model::TrackId>& tracks, std::vector<Absence>& absences) {
  const model::Run& run = selection.run();
  std::multimap<uint32_t, size_t> by_rank;
  for (size_t i = 0; i < absences.size(); ++i) by_rank.emplace(absences[i].rank, i);
  std::vector<Whereabouts> whereabouts(absences.size());
  const auto cpu = run.find_metric(format::kCpuTime);
  const auto blocked = run.find_metric(format::metric::kWaitTime);
  selection.for_each_sample(std::nullopt, [&](const model::Sample& sample) {
    const std::optional<uint32_t> rank = ranks.index_of(sample.track);
    if (!rank || (sample.metric != cpu && sample.metric != blocked)) return;
    const bool is_main = run.tracks[sample.track].tid == run.process_of(sample.track).pid;
    for (auto [entry, end] = by_rank.equal_range(*rank); entry != end; ++entry) {
      const size_t i = entry->second;
      if (tracks[i] == model::kNoTrack ? is_main : tracks[i] == sample.track)
        whereabouts[i].add(sample, absences[i]);
    }
  });
}

}  // namespace

std::vector<Absence> find_absences(const Selection& selection, const Ranks& ranks) {
  const model::Run& run = selection.run();
  const Filter& filter = selection.filter();
  if (!filter.keeps_all_tracks_and_times() || !filter.names.empty() || !Coverage(run).extent().empty())
    return {};
  if (run.number_fact(format::fact::kPartialCollectives).value_or(0) == 0) return {};
  Communicators communicators;
  for_each_entry(selection, ranks, [&](auto key, int64_t size, uint32_t rank, const Entry& entry) {
    Communicator& communicator = communicators[key];
    communicator.size = size;
    Entry& last = communicator.last_entries[rank];
    if (entry.number > last.number) last = entry;
  });

  std::vector<Absence> absences;
  std::vector<model::TrackId> tracks;
  std::multimap<std::pair<Communicators::key_type, int64_t>, size_t> missed;
  for (auto& [key, communicator] : communicators) {
    add_silent_members(run, ranks, key.first, communicator);
    int64_t furthest = 0;
    for (const auto& [rank, entry] : communicator.last_entries) furthest = std::max(furthest, entry.number);
    for (const auto& [rank, entry] : communicator.last_entries) {
      if (entry.number == furthest) continue;
      missed.emplace(std::pair(key, entry.number + 1), absences.size());
      absences.push_back({.rank = rank,
                          .communicator = key.second,
                          .number = entry.number + 1,
                          .members = communicator.size});
      tracks.push_back(entry.track);
    }
  }
  if (absences.empty()) return absences;
  std::set<std::pair<size_t, uint32_t>> counted;  // a long call is told of twice
  for_each_entry(selection, ranks, [&](auto key, int64_t, uint32_t rank, const Entry& entry) {
    for (auto [found, end] = missed.equal_range({key, entry.number}); found != end; ++found) {
      Absence& absence = absences[found->second];
      absence.entered_at = std::min(absence.entered_at, entry.ts);
      absence.call = entry.call;
      absence.stack = entry.stack;
      absence.entered += counted.emplace(found->second, rank).second;
    }
  });
  find_last_stacks(selection, ranks, tracks, absences);
  // What a rank did in its last moments may have gone with its recorder.
  constexpr int64_t kMostLost = 2 * kSecond;
  const RankList cut = parse_rank_list(run.fact(format::fact::kCutRanks)).value_or(RankList());
  std::erase_if(absences, [&](const Absence& absence) {
    return has_rank(cut, ranks[absence.rank].number) &&
           absence.last_seen < model::saturating_sum(absence.entered_at, kMostLost);
  });
  return absences;
}

}  // namespace wavelens::analysis
