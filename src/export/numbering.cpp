#include "export/numbering.hpp"

#include <fmt/core.h>

#include <set>

namespace wavelens::exporters {

Numbering::Numbering(Excerpt& excerpt) : pids_(excerpt.run().tracks.size()), tids_(pids_.size()) {
  const model::Run& run = excerpt.run();
  std::set<std::pair<uint32_t, uint32_t>> taken;  // the scope of pids is 0, and that of tids their pid
  uint32_t next_made_up = kFirstMadeUp;
  uint64_t repeated_pids = 0;
  const auto claim = [&](uint32_t scope, uint32_t number) {
    while (number == 0 || number > INT32_MAX || !taken.emplace(scope, number).second) number = next_made_up++;
    return number;
  };
  // A process's track comes before its others.
  for (model::TrackId id = 0; id < run.tracks.size(); ++id) {
    if (!excerpt.has_track(id)) continue;
    const model::Track& track = run.tracks[id];
    const uint32_t own_pid = run.process_of(id).pid;
    pids_[id] = track.parent == model::kNoTrack ? claim(0, own_pid) : pids_[track.parent];
    tids_[id] = claim(pids_[id], track.tid);
    repeated_pids += track.kind == model::TrackKind::kProcess && own_pid != 0 && pids_[id] != own_pid;
  }
  excerpt.note_count(
      repeated_pids, "pid",
      fmt::format("replaced by numbers from {} on, as other processes have them too", kFirstMadeUp));
}

std::string track_name(const model::Run& run, model::TrackId id) {
  const model::Track& track = run.tracks[id];
  if (!track.name.empty()) return track.name;
  std::string name(name_of(track.kind));
  if (track.tid != 0) return fmt::format("{} {}", name, track.tid);
  return track.device >= 0 ? fmt::format("{} {}", name, track.device) : name;
}

}  // namespace wavelens::exporters
