#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "analysis/timeline/timeline.hpp"

namespace wavelens::analysis::timeline {

// A sample says that so much time was spent before `ts`, but not that it was just before.
struct Stamp {
  int64_t ts = 0;
  int64_t length = 0;
  model::StackId stack = 0;
  ThreadState state = ThreadState::kRunning;

  // Of those of one instant the shortest sorts first, and so stays nearest to it.
  Item item() const { return {ts, -length, static_cast<uint64_t>(state) << 32 | stack}; }
  static Stamp of(const Item& item) {
    return {item.ts, -item.end, static_cast<model::StackId>(item.content),
            static_cast<ThreadState>(item.content >> 32)};
  }
};

// Lays a thread's samples side by side: each takes the latest time before its stamp that is still free. A
// recorder that is kept waiting between reading the time and the thread's clocks stamps too early, so what
// does not fit goes after. Neighbours with one stack and state are joined.
class SampleShaper {
 public:
  using Emit = std::function<void(size_t state, const Item&)>;

  SampleShaper(const model::CallPaths& paths, Interval run) : paths_(paths), run_(run), last_{run.start} {}

  void add(const Item& stamp, const auto& emit) {
    lay(Stamp::of(stamp));
    if (held_.size() >= kMostHeld) release(held_.size() / 2, emit);
  }
  void finish(const Emit& emit);

 private:
  static constexpr size_t kMostHeld = 8192;

  struct Piece {
    Interval times;
    model::StackId stack = 0;
    ThreadState state = ThreadState::kRunning;
  };

  void lay(Stamp stamp);
  // Returns what did not fit.
  int64_t fill_before(const Stamp& stamp);
  void fill_with_owed();
  void release(size_t count, const Emit& emit);
  void emit_open(const Emit& emit);

  const model::CallPaths& paths_;
  Interval run_;
  Stamp last_;
  std::deque<Stamp> owed_;
  std::vector<Interval> free_;  // in order
  std::vector<Piece> held_;     // others may yet come between them
  std::optional<Piece> open_;
  model::StackId emitted_stack_ = 0;
};

}  // namespace wavelens::analysis::timeline
