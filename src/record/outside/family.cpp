#include "record/outside/family.hpp"

#include <unistd.h>

#include <algorithm>

#include "record/proc.hpp"

namespace wavelens::record {

std::vector<Family::Member> Family::list() {
  const std::vector<uint32_t> alive = list_numbers("/proc");
  std::vector<uint32_t> unplaced;
  for (const uint32_t pid : alive) {
    if (known_.contains(pid)) continue;
    const std::optional<ProcessStatus> status = process_status(pid);
    known_[pid] = {status ? status->parent_pid : 0, pid == root_pid_ ? 1U : 0U};
    // We may be attached to our own shell.
    if (pid != root_pid_ && pid != static_cast<uint32_t>(getpid())) unplaced.push_back(pid);
  }
  const auto place = [&](uint32_t pid) {
    const auto parent = known_.find(known_[pid].parent_pid);
    if (parent != known_.end() && parent->second.generation != 0)
      known_[pid].generation = parent->second.generation + 1;
    return known_[pid].generation != 0;
  };
  while (std::erase_if(unplaced, place) != 0) continue;
  std::erase_if(known_, [&](const auto& entry) {
    return !std::binary_search(alive.begin(), alive.end(), entry.first);
  });

  std::vector<Member> members;
  for (const auto& [pid, known] : known_) {
    if (known.generation != 0 && pid != static_cast<uint32_t>(getpid()))
      members.push_back({pid, known.parent_pid});
  }
  std::stable_sort(members.begin(), members.end(), [&](const Member& a, const Member& b) {
    return known_[a.pid].generation < known_[b.pid].generation;
  });
  return members;
}

void Family::forget_strangers() {
  std::erase_if(known_, [](const auto& entry) { return entry.second.generation == 0; });
}

}  // namespace wavelens::record
