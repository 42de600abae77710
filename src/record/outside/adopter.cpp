#include "record/outside/adopter.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/program_kind.hpp"
#include "record/outside/process_watch.hpp"

namespace wavelens::record {
namespace {

constexpr int64_t kCheckInterval = 5 * kMillisecond;
// From when a program says that it will start another, or starts one, until that has surely loaded.
constexpr int64_t kLoadingTime = 200 * kMillisecond;

bool cannot_load_runtime(uint32_t pid) {
  const ProgramKind kind = program_kind(AT_FDCWD, fmt::format("/proc/{}/exe", pid).c_str());
  return kind == ProgramKind::kStatic || kind == ProgramKind::kForeign;
}

// These call exec by a raw system call, so the runtime cannot put back the variables that they leave out.
bool starts_containers(const RecordedProcess& process) {
  const std::string& name = process.identity().name;
  return !process.is_outside() && (name == "apptainer" || name == "singularity");
}

bool has_lost_runtime(uint32_t pid) {
  const std::string mappings = read_file(fmt::format("/proc/{}/maps", pid)).value_or("");
  return !mappings.empty() && mappings.find("/memfd:wavelens") == std::string::npos;
}

}  // namespace

Adopter::Adopter(Collector& collector, uint32_t root_pid, uint32_t ancestor_pid, bool is_attached)
    : collector_(collector), is_attached_(is_attached), family_(ancestor_pid) {
  if (is_attached) search(false);
  rested_ns_ = 0;  // only that first search has to read about every process
  if (!is_attached && cannot_load_runtime(root_pid)) collector.adopt(root_pid, true);
}

// The last field is the newest pid, so most of the time this one read is all that it costs.
bool Adopter::has_new_tasks() {
  const std::string load = read_file("/proc/loadavg").value_or("");
  std::string newest = load.substr(load.rfind(' ') + 1);
  return std::exchange(newest_task_, newest) != newest || newest.empty();
}

bool Adopter::has_new_hint() {
  return std::exchange(hints_, collector_.unloadable_starts()) != collector_.unloadable_starts();
}

int64_t Adopter::attend(int64_t now_ns) {
  const int64_t due_ns = follow_into_containers(now_ns);
  return std::min(due_ns, look_for_outsiders(now_ns));
}

// Once such a process is an outsider, what it starts is found as under any other.
int64_t Adopter::follow_into_containers(int64_t now_ns) {
  std::vector<uint32_t> starters;
  for (const auto& [pid, process] : collector_.processes()) {
    if (starts_containers(*process)) starters.push_back(pid);
  }
  if (starters.empty()) return kNever;
  if (now_ns < next_container_check_ns_) return next_container_check_ns_;
  for (const uint32_t pid : starters) {
    if (!has_lost_runtime(pid) || may_announce_itself(pid)) continue;
    silent_since_.erase(pid);
    collector_.adopt(pid, true);
    search_until_ns_ = now_ns + kLoadingTime;
  }
  return next_container_check_ns_ = now_ns + 2 * kCheckInterval;
}

int64_t Adopter::look_for_outsiders(int64_t now_ns) {
  bool has_outsiders = false;
  for (const auto& [pid, process] : collector_.processes()) {
    has_outsiders |= process->is_outside();
    const TaskNews news = process->is_outside() ? process->watch().take_news() : TaskNews{};
    for (const uint32_t child : news.children) family_.add_child(child);
    if (news.has_any) next_check_ns_ = 0;
  }
  if (has_new_hint()) {
    if (!has_outsiders && now_ns - search_until_ns_ > kSecond) family_.forget_strangers();
    search_until_ns_ = now_ns + kLoadingTime;
  }
  if (!has_outsiders && now_ns >= search_until_ns_) return kNever;
  if (now_ns >= std::max(next_check_ns_, rested_ns_)) {
    const bool has_news = std::exchange(next_check_ns_, now_ns + kCheckInterval) == 0;
    // A task has its number a moment before it is listed.
    if (has_news || (has_outsiders && has_new_tasks()))
      search_until_ns_ = std::max(search_until_ns_, now_ns + 2 * kCheckInterval);
    if (now_ns < search_until_ns_ || !silent_since_.empty() || has_any_called_exec()) search(true);
  }
  return std::max(next_check_ns_, rested_ns_);
}

bool Adopter::has_any_called_exec() const {
  const auto has_changed = [](const auto& entry) {
    return entry.second->is_outside() && entry.second->has_called_exec();
  };
  return std::any_of(collector_.processes().begin(), collector_.processes().end(), has_changed);
}

void Adopter::search(bool are_new) {
  constexpr int64_t kRestPerCost = 10;
  const int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  adopting_ns_ = 0;
  std::set<uint32_t> outsiders;
  std::map<uint32_t, int64_t> still_silent;
  for (const auto& [pid, parent_pid] : family_.list()) {
    if (consider(pid, outsiders.contains(parent_pid), are_new)) outsiders.insert(pid);
    if (const auto found = silent_since_.find(pid); found != silent_since_.end()) still_silent.insert(*found);
  }
  silent_since_ = std::move(still_silent);
  const int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns - adopting_ns_;
  rested_ns_ = monotonic_ns() + std::min(kRestPerCost * cost_ns, 100 * kMillisecond);
}

// Returns whether the process is sampled from outside.
bool Adopter::consider(uint32_t pid, bool is_under_outsider, bool is_new) {
  const auto found = collector_.processes().find(pid);
  RecordedProcess* known = found == collector_.processes().end() ? nullptr : found->second.get();
  const bool was_outsider = known != nullptr && known->is_outside();
  if (was_outsider && !known->has_called_exec()) {
    known->watch().find_threads(true);
    return true;
  }
  if (was_outsider) known->watch().finish(false);
  const bool is_unannounced = was_outsider || (known == nullptr && is_under_outsider);
  const bool is_wanted = is_attached_ || cannot_load_runtime(pid);
  // Its file can mislead, as an emulator's does, and a runtime that is there must not be cut off.
  if (is_wanted && known != nullptr && !was_outsider && !has_lost_runtime(pid)) return false;
  if (!is_wanted && is_unannounced && may_announce_itself(pid)) return false;
  silent_since_.erase(pid);
  if (!is_wanted && !is_unannounced) return false;
  adopting_ns_ -= clock_ns(CLOCK_THREAD_CPUTIME_ID);
  const bool is_adopted = collector_.adopt(pid, is_new);
  adopting_ns_ += clock_ns(CLOCK_THREAD_CPUTIME_ID);
  return is_adopted;
}

// An outsider passes on our variables only if it has them and chooses to.
bool Adopter::may_announce_itself(uint32_t pid) {
  const std::string environment = read_file(fmt::format("/proc/{}/environ", pid)).value_or("");
  if (!environment.empty() && environment.find(ring::kSessionVariable) == std::string::npos) return false;
  return monotonic_ns() - silent_since_.try_emplace(pid, monotonic_ns()).first->second < kLoadingTime;
}

}  // namespace wavelens::record
