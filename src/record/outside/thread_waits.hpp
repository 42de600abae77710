#pragma once

#include <optional>

#include "record/outside/remote_stacks.hpp"
#include "record/outside/wait_ledger.hpp"

namespace wavelens::record {

// A thread that is watched from outside, as its watchers share it.
struct WatchedThread {
  ProcessBatch& process;
  RemoteStacks& stacks;
  format::Track track;
  RemoteThread remote;
  std::optional<TaskFiles> files;  // opened at the first look, which a short thread never gets
};

// Turns looks at one thread into samples of its waiting and runnable time.
class ThreadWaits {
 public:
  // `waits` is how often it had blocked by then.
  ThreadWaits(WatchedThread& thread, int64_t start_ns, const TaskClocks& clocks, int64_t waits)
      : thread_(thread), ledger_({start_ns, clocks}), waits_accounted_(waits), last_change_ns_(start_ns) {}

  // The clocks were read before the position.
  void look(int64_t now_ns, const TaskClocks& clocks, const TaskPosition& position);
  void on_last_word(int64_t now_ns, const ring::ThreadClocks& clocks);
  // It has gone with no word. If it was blocked, it is taken to have stayed so until then.
  void on_death(int64_t now_ns);
  // Time in the queue has no stack of its own, and goes to the next that is seen.
  void on_cpu_sample(int64_t now_ns, const Path& path);
  // Writes what is being held back. `is_final` if there will be no further look.
  void flush(bool is_final);

  // Where the last look found it, or if it was running its last sample. The path is empty if neither is
  // known.
  bool is_blocked() const { return ledger_.last_look().is_blocked; }
  const Path& last_path() const { return is_blocked() ? present_.path : last_cpu_path_; }

  // Often enough to tell its waits apart, and no more.
  int64_t wanted_interval_ns() const;
  static constexpr int64_t kUsualInterval = 10 * kMillisecond;

 private:
  struct Wait {
    Path path;
    bool is_for_gil = false;
    std::shared_ptr<Sighting> sighting;  // in a process that uses OpenMP
  };

  std::optional<Wait> read_wait(const TaskClocks& clocks, const TaskPosition& position);
  void show_to_placer();
  void end_wait(int64_t now_ns);
  void consider_as_short(uint64_t turns_after);
  bool has_missed_waits(std::optional<int64_t> waits);
  void settle_unseen(int64_t now_ns, bool is_final);
  void write(const Wait& wait, int64_t now_ns, int64_t value_ns);
  void write_runnable(int64_t now_ns, const Path& path);

  WatchedThread& thread_;
  WaitLedger ledger_;
  Wait present_;
  Wait short_;  // of late, the one most like those that go unseen
  uint64_t turns_before_present_ = 0;
  uint64_t turns_around_short_ = 0;
  Path last_cpu_path_;
  int64_t held_wait_ns_ = 0;
  int64_t held_runnable_ns_ = 0;
  int64_t held_unseen_ns_ = 0;    // for want of a short wait to give it to
  bool has_missed_some_ = false;  // since the unseen time was last settled
  int64_t waits_accounted_;
  int64_t last_change_ns_;
  int64_t last_cpu_sample_ns_ = 0;
  double restlessness_ = 1;  // of late, the share of looks at which it was in a new wait
};

}  // namespace wavelens::record
