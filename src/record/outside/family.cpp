#include "record/outside/family.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"

namespace wavelens::record {

void Family::add_child(uint32_t pid) {
  recent_children_[pid] = monotonic_ns();
  if (const auto found = known_.find(pid); found != known_.end() && found->second.generation == 0)
    known_.erase(found);
}

// Whatever its parent is now. A group or session goes by the pid of the process that made it.
bool Family::was_born_in_family(uint32_t pid, const ProcessStatus& status) const {
  const auto is_member = [&](uint32_t other) {
    const auto found = known_.find(other);
    return recent_children_.contains(other) || (found != known_.end() && found->second.generation != 0);
  };
  return recent_children_.contains(pid) ||
         (has_listed_ && (is_member(status.group) || is_member(status.session)));
}

std::vector<Family::Member> Family::list() {
  const int64_t long_ago_ns = monotonic_ns() - kSecond;
  std::erase_if(recent_children_, [&](const auto& child) { return child.second < long_ago_ns; });
  const std::vector<uint32_t> alive = list_numbers("/proc");
  std::vector<uint32_t> unplaced;
  for (const uint32_t pid : alive) {
    if (known_.contains(pid)) continue;
    const std::optional<ProcessStatus> status = process_status(pid);
    known_[pid] = {status ? status->parent_pid : 0, pid == root_pid_                             ? 1U
                                                    : status && was_born_in_family(pid, *status) ? 2U
                                                                                                 : 0U};
    // We may be attached to our own shell.
    if (pid != root_pid_ && pid != static_cast<uint32_t>(getpid())) unplaced.push_back(pid);
  }
  has_listed_ = true;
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
