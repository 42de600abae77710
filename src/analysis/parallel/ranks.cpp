#include "analysis/parallel/ranks.hpp"

#include <algorithm>

namespace wavelens::analysis {
namespace {

std::pair<uint64_t, int32_t> key_of(const Ranks::Rank& rank) {
  return {rank.job, rank.number};
}

}  // namespace

Ranks::Ranks(const model::Run& run) : indexes_(run.tracks.size(), kNone) {
  for (uint32_t id = 0; id < run.processes.size(); ++id) {
    if (run.processes[id].rank >= 0) ranks_.push_back({run.processes[id].job, run.processes[id].rank, id});
  }
  std::ranges::stable_sort(ranks_, {}, key_of);
  const auto is_same = [](const Rank& a, const Rank& b) { return key_of(a) == key_of(b); };
  ranks_.erase(std::unique(ranks_.begin(), ranks_.end(), is_same), ranks_.end());
  for (model::TrackId track = 0; track < run.tracks.size(); ++track) {
    const format::Process& process = run.process_of(track);
    if (process.rank < 0) continue;
    const auto found = std::ranges::lower_bound(ranks_, std::pair(process.job, process.rank), {}, key_of);
    indexes_[track] = static_cast<uint32_t>(found - ranks_.begin());
  }
}

size_t Ranks::job_count() const {
  size_t count = 0;
  for (size_t i = 0; i < ranks_.size(); ++i) count += i == 0 || ranks_[i].job != ranks_[i - 1].job;
  return count;
}

std::optional<uint32_t> Ranks::index_of(model::TrackId track) const {
  return indexes_[track] == kNone ? std::nullopt : std::optional(indexes_[track]);
}

}  // namespace wavelens::analysis
