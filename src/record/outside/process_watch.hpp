#pragma once

#include <poll.h>

#include <map>
#include <memory>
#include <random>

#include "format/ring.hpp"
#include "record/outside/thread_cpu.hpp"
#include "record/outside/thread_waits.hpp"

namespace wavelens::record {

// Watches one process's threads from outside: their waits, and where it has no runtime their CPU time too.
class ProcessWatch {
 public:
  ProcessWatch(ProcessBatch& process, const ring::SegmentHeader& header)
      : process_(process), header_(header), stacks_(process) {}

  // From the runtime. A track's key tells its thread.
  void on_thread_start(const format::Track& track, const ring::ThreadClocks& start);
  void on_thread_name(const format::Track& track);
  void on_thread_end(uint64_t key, const ring::ThreadClocks& end);
  void on_cpu_sample(uint64_t key, uint64_t ticks, const Path& path);

  // Without one. All the time of a thread that is found is charged if it `is_new`, less `old_cpu_ns` of the
  // first.
  void find_threads(bool is_new, int64_t old_cpu_ns = 0);

  // Looks at the threads that are due, and returns when the next is. Intervals are `stretch` times as long as
  // the threads would like.
  int64_t look(double stretch);
  void drain_samples();
  TaskNews take_news();
  void add_waits(std::vector<pollfd>& waits) const;
  // Both write what is being held back. After the second no thread is known.
  void flush();
  void finish(bool may_be_running);

  struct SeenThread {
    format::Track track;
    bool is_blocked;
    Path path;  // empty if it is not known
  };
  // As they were last seen. With `looks_again`, all are looked at first.
  std::vector<SeenThread> seen_threads(bool looks_again);

  // How much has been charged of the thread that called exec, or else of the first.
  int64_t cpu_ns_at_exec() const { return cpu_ns_at_exec_; }

 private:
  struct Entry {
    WatchedThread thread;
    std::optional<ThreadWaits> waits;
    std::optional<ThreadCpu> cpu;
    int64_t interval_ns = 0;
    int64_t due_ns = 0;
    TaskClocks clocks;  // at the last look
    int64_t looked_ns = 0;
    int64_t current_ns = 0;  // a time up to which its CPU clock is known to have counted
    int64_t gone_by_ns = 0;
    int64_t named_at_ns = 0;  // of its CPU clock
    bool is_paused = false;
    bool has_blocked = false;
    bool is_gone = false;
  };

  Entry& add(const format::Track& track);
  bool open_files(Entry& entry);
  bool look_at(Entry& entry, int64_t now_ns);
  static bool is_same_thread(const Entry& entry, const TaskClocks& clocks);
  void start_ledger(Entry& entry, int64_t start_ns, const TaskClocks& clocks, int64_t waits);
  void start_found_ledger(Entry& entry, const TaskFiles& files, const TaskClocks& clocks, bool is_new);
  void note_gone(Entry& entry, int64_t now_ns);
  void collect_news(Entry& entry);
  void follow_name(WatchedThread& thread);
  void finish(Entry& entry);
  int64_t interval_ns(const Entry& entry, double stretch);

  ProcessBatch& process_;
  const ring::SegmentHeader& header_;
  RemoteStacks stacks_;
  std::map<uint64_t, std::unique_ptr<Entry>> threads_;  // by key
  std::map<uint32_t, uint32_t> tids_;  // as we see them, by own tid, in another PID namespace
  int64_t cpu_ns_at_exec_ = 0;
  int64_t due_ns_ = 0;
  bool was_paused_ = false;
  int64_t last_word_ns_ = 0;
  TaskNews news_;
  std::minstd_rand jitter_;
};

}  // namespace wavelens::record
