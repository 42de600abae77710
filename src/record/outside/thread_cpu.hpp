#pragma once

#include <functional>
#include <memory>

#include "record/outside/perf_ring.hpp"
#include "record/outside/stolen_time.hpp"
#include "record/outside/thread_waits.hpp"

namespace wavelens::record {

// Samples the CPU time of a thread that has no runtime. What the samples leave unexplained of its clock is
// charged to a label that says why, so that the total is true in any case.
class ThreadCpu {
 public:
  using OnSample = std::function<void(int64_t now_ns, const Path&)>;

  // `cpu_ns` is how much of its time is not to be charged.
  ThreadCpu(WatchedThread& thread, int64_t cpu_ns, OnSample on_sample)
      : thread_(thread), charged_ns_(cpu_ns), seen_ns_(cpu_ns), on_sample_(std::move(on_sample)) {}

  // Done by look() as well, once the thread has run.
  void open_event(int64_t now_ns);
  // -1 if there is nothing to wait on.
  int fd() const { return ring_ && is_enabled_ ? ring_->fd() : -1; }

  void drain();
  int64_t charged_ns() const { return charged_ns_; }
  TaskNews news;

  void look(int64_t now_ns, int64_t cpu_ns, bool is_running);
  void finish(int64_t now_ns);

  void pause();
  void resume(int64_t cpu_ns);

  // With no event, each look at a running thread is a sample.
  bool wants_frequent_looks() const { return was_refused_ && has_python_; }

 private:
  void take(const PerfRing::Sample& sample);
  bool are_python_frames_fresh(const Path& path, bool is_timely);
  void give_up_carried(int64_t now_ns);
  void charge(int64_t now_ns, int64_t value_ns, const Path& path);
  void charge_unexplained(int64_t now_ns, int64_t least_ns);

  WatchedThread& thread_;
  std::unique_ptr<PerfRing> ring_;
  bool was_refused_ = false;
  bool is_enabled_ = true;
  bool has_python_ = false;
  int refusal_ = 0;
  int64_t sampled_ns_ = 0;
  int64_t unreported_ns_ = 0;  // unexplained, and not yet in a loss
  int64_t charged_ns_;
  int64_t seen_ns_;
  StolenTime stolen_{longest_clock_lag_ns()};
  OnSample on_sample_;

  // Samples whose Python frames were read too late stand with the next whose frames were not.
  int64_t carried_ns_ = 0;
  Path carried_path_;
  Path python_before_;  // as last read in an earlier drain
  Path python_now_;
};

}  // namespace wavelens::record
