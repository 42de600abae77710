#include "record/outside/process_watch.hpp"

#include <algorithm>
#include <set>

namespace wavelens::record {

ProcessWatch::Entry& ProcessWatch::add(const format::Track& track) {
  due_ns_ = 0;
  return *(threads_[track.key] = std::make_unique<Entry>(Entry{{process_, stacks_, track, {0, track.tid}}}));
}

void ProcessWatch::start_ledgers(Entry& entry, int64_t start_ns, int64_t cpu_ns, int64_t waits) {
  if (process_.run.options.has_waiting) entry.waits.emplace(entry.thread, start_ns, cpu_ns, waits);
}

void ProcessWatch::on_thread_start(const format::Track& track, const ring::ThreadClocks& start) {
  if (!process_.run.options.has_waiting) return;
  Entry& entry = add(track);
  const int64_t start_ns = process_.run.clock.monotonic_ns_at(start.ticks);
  if (header_.pauses != 0) entry.paused_at_ns = monotonic_ns();
  if (header_.pauses == 0) start_ledgers(entry, start_ns, start.cpu_ns, start.waits);
}

void ProcessWatch::on_thread_name(const format::Track& track) {
  if (const auto found = threads_.find(track.key); found != threads_.end())
    found->second->thread.track = track;
}

// The main thread's end may be only that of its program, with exit handlers or a failed exec to follow.
void ProcessWatch::on_thread_end(uint64_t key, const ring::ThreadClocks& end) {
  const auto found = threads_.find(key);
  if (found == threads_.end()) return;
  Entry& entry = *found->second;
  if (entry.waits && header_.pauses == 0)
    entry.waits->on_last_word(process_.run.clock.monotonic_ns_at(end.ticks), end.cpu_ns, end.waits);
  if (!entry.thread.files && entry.thread.track.tid != process_.own_pid) threads_.erase(found);
}

void ProcessWatch::on_cpu_sample(uint64_t key, uint64_t ticks, const Path& path) {
  const auto found = threads_.find(key);
  if (found != threads_.end() && found->second->waits)
    found->second->waits->on_cpu_sample(process_.run.clock.monotonic_ns_at(ticks), path);
}

void ProcessWatch::find_threads(bool is_new, int64_t old_cpu_ns) {
  constexpr size_t kMostIdleEvents = 16;  // each takes locked memory, so the others wait until they run
  read_process_clock();
  if (!first_cpu_ns_) first_cpu_ns_ = last_cpu_ns_;
  std::set<uint32_t> known;
  for (const auto& [key, entry] : threads_) known.insert(entry->thread.remote.tid);
  for (const uint32_t tid : list_threads(process_.identity.pid)) {
    if (known.contains(tid)) continue;
    TaskFiles files(process_.identity.pid, tid);
    const std::optional<TaskClocks> clocks = files.clocks();
    if (!clocks || files.position().state == TaskPosition::kGone) continue;

    const int64_t now_ns = monotonic_ns();
    const int64_t uncharged_ns = !is_new ? clocks->cpu_ns : tid == process_.identity.pid ? old_cpu_ns : 0;
    Entry& entry = add({++process_.thread_count, format::TrackKind::kThread, files.name(), files.own_tid()});
    entry.thread.remote.tid = tid;
    entry.cpu.emplace(entry.thread, uncharged_ns, [&entry](int64_t at_ns, const Path& path) {
      if (entry.waits) entry.waits->on_cpu_sample(at_ns, path);
    });
    start_ledgers(entry, now_ns, clocks->cpu_ns, files.waits().value_or(0));
    entry.thread.files = std::move(files);
    if (header_.pauses == 0 && threads_.size() <= kMostIdleEvents) entry.cpu->open_event(now_ns);
  }
}

bool ProcessWatch::open_files(Entry& entry) {
  const uint32_t pid = process_.identity.pid;
  RemoteThread& remote = entry.thread.remote;
  remote.tid = remote.own_tid;
  if (process_.own_pid != pid) {
    if (!tids_.contains(remote.own_tid)) {
      for (const uint32_t tid : list_threads(pid)) tids_[TaskFiles(pid, tid).own_tid()] = tid;
    }
    const auto found = tids_.find(remote.own_tid);
    if (found == tids_.end()) return false;
    remote.tid = found->second;
    tids_.erase(found);
  }
  entry.thread.files.emplace(pid, remote.tid);
  return true;
}

void ProcessWatch::pause(Entry& entry, int64_t now_ns) {
  if (entry.cpu) entry.cpu->pause();
  if (entry.waits) entry.waits->flush(true);
  entry.waits.reset();
  entry.paused_at_ns = now_ns;
}

// False if it has gone.
bool ProcessWatch::look_at(Entry& entry, int64_t now_ns) {
  WatchedThread& thread = entry.thread;
  if (!thread.files && !open_files(entry)) return false;
  const std::optional<TaskClocks> clocks = thread.files->clocks();
  if (!clocks) return false;
  if (thread.remote.tid == process_.identity.pid) main_cpu_ns_ = clocks->cpu_ns;
  if (header_.pauses != 0) {
    pause(entry, now_ns);
    return true;
  }
  const TaskPosition position = thread.files->position();
  if (position.state == TaskPosition::kGone) return false;
  if (position.is_blocked() && !std::exchange(entry.has_blocked, true) &&
      thread.files->name() == ring::kOwnThreadName) {
    entry.waits.reset();
    return false;
  }

  if (const int64_t paused_at_ns = std::exchange(entry.paused_at_ns, 0)) {
    // The pause ended at some time since, so a wait gets half of that.
    const int64_t credit_ns =
        position.is_blocked() ? std::min(now_ns - paused_at_ns, ThreadWaits::kUsualInterval) / 2 : 0;
    start_ledgers(entry, now_ns - credit_ns, clocks->cpu_ns, thread.files->waits().value_or(0));
    if (entry.cpu) entry.cpu->resume(clocks->cpu_ns);
  }
  if (entry.cpu) entry.cpu->look(now_ns, clocks->cpu_ns, !position.is_blocked());
  if (entry.waits) entry.waits->look(now_ns, *clocks, position);
  return true;
}

// With jitter, lest the looks fall in step with the program.
int64_t ProcessWatch::interval_ns(const Entry& entry, double stretch) {
  int64_t wanted_ns = entry.waits ? entry.waits->wanted_interval_ns() : ThreadWaits::kUsualInterval;
  if (entry.cpu && entry.cpu->wants_frequent_looks()) wanted_ns = 2 * kMillisecond;
  if ((header_.pauses & ring::kStopped) != 0) stretch *= 10;
  return static_cast<int64_t>(static_cast<double>(wanted_ns) * stretch *
                              std::uniform_real_distribution(0.75, 1.25)(jitter_));
}

int64_t ProcessWatch::look(double stretch) {
  const bool is_paused = header_.pauses != 0;
  const bool has_changed = std::exchange(was_paused_, is_paused) != is_paused;
  if (monotonic_ns() < due_ns_ && !has_changed) return due_ns_;
  has_ever_paused_ |= is_paused;
  due_ns_ = INT64_MAX;
  for (auto next = threads_.begin(); next != threads_.end();) {
    Entry& entry = *next->second;
    const int64_t now_ns = monotonic_ns();
    // One that is nearly due goes along, to save waking for it.
    if (has_changed || now_ns + entry.interval_ns / 3 >= entry.due_ns) {
      // The last word of one that has gone may still be in its ring, so it is dropped only at the next look.
      if (entry.is_gone) {
        finish(entry);
        next = threads_.erase(next);
        continue;
      }
      entry.is_gone = !look_at(entry, now_ns);
      if (entry.is_gone && entry.cpu) entry.cpu->finish(now_ns);
      entry.interval_ns = interval_ns(entry, stretch);
      entry.due_ns = now_ns + entry.interval_ns;
    }
    due_ns_ = std::min(due_ns_, entry.due_ns);
    ++next;
  }
  return due_ns_;
}

void ProcessWatch::drain_samples() {
  for (const auto& [key, entry] : threads_) {
    if (entry->cpu) entry->cpu->drain();
  }
}

bool ProcessWatch::take_news() {
  bool has_news = false;
  for (const auto& [key, entry] : threads_) has_news |= entry->cpu && entry->cpu->take_news();
  return has_news;
}

void ProcessWatch::read_process_clock() {
  if (clockid_t clock = 0; clock_getcpuclockid(static_cast<pid_t>(process_.identity.pid), &clock) == 0)
    last_cpu_ns_ = std::max(last_cpu_ns_, clock_ns(clock));
}

void ProcessWatch::report_missed_threads() {
  if (!first_cpu_ns_ || has_ever_paused_) return;
  read_process_clock();
  const int64_t missed_ns = last_cpu_ns_ - *std::exchange(first_cpu_ns_, std::nullopt) - process_.cpu_ns;
  if (missed_ns > std::max(50 * kMillisecond, process_.cpu_ns * 3 / 100))
    process_.builder.add_loss(losses::missed_from_outside(missed_ns));
}

void ProcessWatch::add_waits(std::vector<pollfd>& waits) const {
  for (const auto& [key, entry] : threads_) {
    if (entry->cpu && entry->cpu->fd() >= 0) waits.push_back({entry->cpu->fd(), POLLIN, 0});
  }
}

void ProcessWatch::finish(Entry& entry) {
  if (entry.cpu) entry.cpu->finish(monotonic_ns());
  if (entry.waits) entry.waits->flush(true);
}

void ProcessWatch::flush(bool is_final) {
  for (const auto& [key, entry] : threads_) {
    if (entry->cpu && !entry->is_gone) {
      if (std::string name = entry->thread.files->name(); !name.empty() && name != entry->thread.track.name) {
        entry->thread.track.name = std::move(name);
        process_.builder.track(entry->thread.track);
      }
    }
    if (is_final) finish(*entry);
    if (!is_final && entry->waits) entry->waits->flush(false);
  }
  if (!is_final) return;
  threads_.clear();
  report_missed_threads();
}

}  // namespace wavelens::record
