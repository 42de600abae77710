#include "record/outside/process_watch.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "format/metrics.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::record {

namespace {

// On the monotonic clock. The kernel tells it to a hundredth of a second.
int64_t latest_birth_ns(uint32_t tid) {
  const std::optional<ProcessStatus> status = process_status(tid);
  if (!status) return INT64_MAX;
  const int64_t since_boot_ns =
      static_cast<int64_t>(status->start_time + 1) * (kSecond / sysconf(_SC_CLK_TCK));
  return monotonic_ns() - (clock_ns(CLOCK_BOOTTIME) - since_boot_ns);
}

}  // namespace

ProcessWatch::Entry& ProcessWatch::add(const format::Track& track) {
  due_ns_ = 0;
  return *(threads_[track.key] = std::make_unique<Entry>(Entry{{process_, stacks_, track, {0, track.tid}}}));
}

void ProcessWatch::start_ledger(Entry& entry, int64_t start_ns, const TaskClocks& clocks, int64_t waits) {
  if (!process_.run.options.has_waiting) return;
  entry.waits.emplace(entry.thread, start_ns, clocks, waits);
  if (!has_task_clocks()) return;
  for (const std::string_view metric : {format::metric::kWaitTime, format::metric::kRunnableTime})
    process_.declare_time(format::fact::kMeasured, metric);
}

void ProcessWatch::on_thread_start(const format::Track& track, const ring::ThreadClocks& start) {
  if (!process_.run.options.has_waiting) return;
  Entry& entry = add(track);
  entry.is_paused = header_.pauses != 0;
  if (!entry.is_paused)
    start_ledger(entry, process_.run.clock.monotonic_ns_at(start.ticks), {start.cpu_ns, start.runnable_ns},
                 start.waits);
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
  const int64_t end_ns = process_.run.clock.monotonic_ns_at(end.ticks);
  last_word_ns_ = std::max(last_word_ns_, end_ns);
  if (entry.waits && header_.pauses == 0) entry.waits->on_last_word(end_ns, end);
  if (!entry.thread.files && entry.thread.track.tid != process_.own_pid) threads_.erase(found);
}

void ProcessWatch::on_cpu_sample(uint64_t key, uint64_t ticks, const Path& path) {
  const auto found = threads_.find(key);
  if (found != threads_.end() && found->second->waits)
    found->second->waits->on_cpu_sample(process_.run.clock.monotonic_ns_at(ticks), path);
}

// A new thread may have been waiting since before it was found.
void ProcessWatch::start_found_ledger(Entry& entry, const TaskFiles& files, const TaskClocks& clocks,
                                      bool is_new) {
  const uint32_t tid = entry.thread.remote.tid;
  const int64_t now_ns = monotonic_ns();
  const bool has_run_before_exec = tid == process_.identity.pid && process_.identity.exec_count != 0;
  const int64_t born_ns = is_new && !has_run_before_exec ? latest_birth_ns(tid) : now_ns;
  if (born_ns < now_ns - clocks.cpu_ns - clocks.runnable_ns) return start_ledger(entry, born_ns, {}, 0);
  start_ledger(entry, now_ns, clocks, files.waits().value_or(0));
}

void ProcessWatch::find_threads(bool is_new, int64_t old_cpu_ns) {
  constexpr size_t kMostIdleEvents = 16;  // each takes locked memory, so the others wait until they run
  std::set<uint32_t> known;
  for (const auto& [key, entry] : threads_) known.insert(entry->thread.remote.tid);
  for (const uint32_t tid : list_threads(process_.identity.pid)) {
    if (known.contains(tid)) continue;
    TaskFiles files(process_.identity.pid, tid);
    const std::optional<TaskClocks> clocks = files.clocks();
    if (!clocks || files.position().state == TaskPosition::kGone) continue;

    const int64_t now_ns = monotonic_ns();
    const int64_t uncharged_ns = !is_new ? clocks->cpu_ns : tid == process_.identity.pid ? old_cpu_ns : 0;
    Entry& entry =
        add({++process_.thread_count, format::TrackKind::kThread, process_name(tid), files.own_tid()});
    entry.thread.remote.tid = tid;
    entry.cpu.emplace(entry.thread, uncharged_ns, [&entry](int64_t at_ns, const Path& path) {
      if (entry.waits) entry.waits->on_cpu_sample(at_ns, path);
    });
    process_.declare_time(format::fact::kUnmeasured, format::metric::kFaultTime);
    entry.is_paused = header_.pauses != 0;
    if (entry.is_paused) entry.cpu->pause();
    if (!entry.is_paused) start_found_ledger(entry, files, *clocks, is_new);
    entry.thread.files = std::move(files);
    if (!entry.is_paused && threads_.size() <= kMostIdleEvents) entry.cpu->open_event(now_ns);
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

// When a thread calls exec it takes over the first one's number, and so its files. A processor with no tick
// brings the clock up to date only once a second.
bool ProcessWatch::is_same_thread(const Entry& entry, const TaskClocks& clocks) {
  constexpr int64_t kLongestLag = 20 * kMillisecond;
  const int64_t cpu_ns = clocks.cpu_ns - entry.clocks.cpu_ns;
  return entry.looked_ns == 0 || (clocks.turns >= entry.clocks.turns && cpu_ns >= 0 &&
                                  cpu_ns < monotonic_ns() - entry.current_ns + kLongestLag);
}

// False if it has gone. A pause begins and ends with the look that notices it.
bool ProcessWatch::look_at(Entry& entry, int64_t now_ns) {
  WatchedThread& thread = entry.thread;
  if (!thread.files && !open_files(entry)) return false;
  const std::optional<TaskClocks> clocks = thread.files->clocks();
  if (!clocks || !is_same_thread(entry, *clocks)) return false;
  if (entry.looked_ns == 0) entry.current_ns = now_ns - kSecond;
  if (clocks->cpu_ns != entry.clocks.cpu_ns && entry.looked_ns != 0) entry.current_ns = entry.looked_ns;
  entry.clocks = *clocks;
  entry.looked_ns = now_ns;
  const bool was_paused = std::exchange(entry.is_paused, header_.pauses != 0);
  if (was_paused && entry.is_paused) return true;

  const TaskPosition position = thread.files->position();
  if (position.state == TaskPosition::kGone) return false;
  if (position.is_blocked()) entry.current_ns = now_ns;
  // One that names itself and then only waits is never sampled, and so cannot tell its name. The first
  // thread's may already be that of the next program.
  if (position.is_blocked() && thread.remote.tid != process_.identity.pid &&
      !std::exchange(entry.has_blocked, true))
    follow_name(thread);
  if (thread.track.name == ring::kOwnThreadName) {
    entry.waits.reset();
    return false;
  }
  if (was_paused) {
    start_ledger(entry, now_ns, *clocks, thread.files->waits().value_or(0));
    if (entry.cpu) entry.cpu->resume(clocks->cpu_ns);
  }
  if (entry.cpu) entry.cpu->look(now_ns, clocks->cpu_ns, !position.is_blocked());
  if (entry.waits) entry.waits->look(now_ns, *clocks, position);
  if (entry.is_paused) {
    if (entry.cpu) entry.cpu->pause();
    if (entry.waits) entry.waits->flush(true);
    entry.waits.reset();
  }
  return true;
}

void ProcessWatch::note_gone(Entry& entry, int64_t now_ns) {
  entry.is_gone = true;
  entry.gone_by_ns = now_ns;
  if (!entry.cpu) return;
  entry.cpu->finish(now_ns);
  collect_news(entry);
}

// With jitter, lest the looks fall in step with the program.
int64_t ProcessWatch::interval_ns(const Entry& entry, double stretch) {
  int64_t wanted_ns = entry.waits ? entry.waits->wanted_interval_ns() : ThreadWaits::kUsualInterval;
  if (entry.cpu && entry.cpu->wants_frequent_looks()) wanted_ns = 2 * kMillisecond;
  if ((header_.pauses & ring::kMayBeLong) != 0) stretch *= 10;
  return static_cast<int64_t>(static_cast<double>(wanted_ns) * stretch *
                              std::uniform_real_distribution(0.75, 1.25)(jitter_));
}

int64_t ProcessWatch::look(double stretch) {
  const bool is_paused = header_.pauses != 0;
  const bool has_changed = std::exchange(was_paused_, is_paused) != is_paused;
  if (monotonic_ns() < due_ns_ && !has_changed) return due_ns_;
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
      if (!look_at(entry, now_ns)) note_gone(entry, now_ns);
      entry.interval_ns = interval_ns(entry, stretch);
      entry.due_ns = now_ns + entry.interval_ns;
    }
    due_ns_ = std::min(due_ns_, entry.due_ns);
    ++next;
  }
  return due_ns_;
}

std::vector<ProcessWatch::SeenThread> ProcessWatch::seen_threads(bool looks_again) {
  std::vector<SeenThread> seen;
  for (const auto& [key, entry] : threads_) {
    const int64_t now_ns = monotonic_ns();
    if (looks_again && !entry->is_gone && !look_at(*entry, now_ns)) note_gone(*entry, now_ns);
    if (!entry->waits || (looks_again && entry->is_gone)) continue;
    seen.push_back({entry->thread.track, entry->waits->is_blocked(), entry->waits->last_path()});
  }
  return seen;
}

void ProcessWatch::drain_samples() {
  for (const auto& [key, entry] : threads_) {
    if (entry->cpu) entry->cpu->drain();
  }
}

void ProcessWatch::collect_news(Entry& entry) {
  if (!entry.cpu) return;
  TaskNews& news = entry.cpu->news;
  news_.has_any |= std::exchange(news.has_any, false);
  for (const uint32_t child : std::exchange(news.children, {})) news_.children.push_back(child);
  const bool is_first = entry.thread.remote.tid == process_.identity.pid;
  if (news.has_called_exec || (is_first && !news_.has_called_exec)) cpu_ns_at_exec_ = entry.cpu->charged_ns();
  news_.has_called_exec |= news.has_called_exec;
}

TaskNews ProcessWatch::take_news() {
  for (const auto& [key, entry] : threads_) collect_news(*entry);
  return std::exchange(news_, {.has_called_exec = news_.has_called_exec});
}

void ProcessWatch::add_waits(std::vector<pollfd>& waits) const {
  for (const auto& [key, entry] : threads_) {
    if (entry->cpu && entry->cpu->fd() >= 0) waits.push_back({entry->cpu->fd(), POLLIN, 0});
  }
}

// One that went without a word was ended by another's exit or exec, or else at some time since the last look.
void ProcessWatch::finish(Entry& entry) {
  if (entry.cpu) entry.cpu->finish(monotonic_ns());
  collect_news(entry);
  if (!entry.waits) return;
  if (entry.is_gone) {
    const bool was_ended = last_word_ns_ > entry.looked_ns && last_word_ns_ < entry.gone_by_ns;
    entry.waits->on_death(was_ended ? last_word_ns_ : (entry.looked_ns + entry.gone_by_ns) / 2);
  }
  entry.waits->flush(true);
}

void ProcessWatch::follow_name(WatchedThread& thread) {
  std::string name = process_name(thread.remote.tid);
  if (name.empty() || name == thread.track.name) return;
  thread.track.name = std::move(name);
  process_.builder.track(thread.track);
}

void ProcessWatch::flush() {
  for (const auto& [key, entry] : threads_) {
    // A thread that has not run has not renamed itself.
    if (entry->cpu && !entry->is_gone &&
        std::exchange(entry->named_at_ns, entry->clocks.cpu_ns) != entry->clocks.cpu_ns)
      follow_name(entry->thread);
    if (entry->waits) entry->waits->flush(false);
  }
}

void ProcessWatch::finish(bool may_be_running) {
  for (const auto& [key, entry] : threads_) {
    const int64_t now_ns = monotonic_ns();
    if (!entry->is_gone && (!may_be_running || !look_at(*entry, now_ns))) note_gone(*entry, now_ns);
  }
  flush();
  for (const auto& [key, entry] : threads_) finish(*entry);
  threads_.clear();
}

}  // namespace wavelens::record
