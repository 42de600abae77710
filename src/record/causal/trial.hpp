#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "format/causal/board.hpp"
#include "record/causal/place_book.hpp"
#include "record/run_clock.hpp"

namespace wavelens::record {

std::string name_of(const ring::ProgressPoint& point);
// The kind and name of a point that the options choose, as in "latency:request". Otherwise empty.
std::string chosen_point(const ring::ProgressPoint& point, const NameFilter& choice);

// One experiment, from when it is put on the board until it is taken off.
class Trial {
 public:
  // Which run it is part of.
  struct Numbers {
    uint32_t series;
    uint32_t run;
  };

  Trial(ring::Board& board, const RunClock& clock, const ring::Experiment& experiment);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  const ring::Experiment& experiment() const { return experiment_; }
  int64_t start_ns() const { return start_ns_; }
  int64_t delay_ns() const { return ns_in(static_cast<int64_t>(board_.delay - before_.delay)); }
  // Unless this is called every now and then, the experiment lapses.
  void renew() const;

  // A point is measured from a visit to a visit. The first of those comes after the first call of this, so
  // that no work from before the experiment is counted.
  void watch_points(const NameFilter& choice);
  // For one of the board's points that has just been visited: leaves nothing out, and waits for nothing.
  void watch_from_last_visit(size_t point, const NameFilter& choice);
  // Tells that it was measured from the end of a pause to the end of another.
  void set_cycles(uint64_t cycles) { cycles_ = cycles; }
  // The real time over which one of the board's points has been measured.
  int64_t measured_ns(size_t point) const;
  // Whether the point with the most visits had one between the last two calls of watch_points().
  bool is_at_a_visit() const;
  // The most that any point has been measured over.
  uint64_t measured_visits() const;

  // Each gives the experiment's span.
  format::Batch finish_at_points(const PlaceBook& places, const Numbers& numbers) const;
  format::Batch finish_with_run(const PlaceBook& places, const Numbers& numbers, int64_t end_ns) const;

 private:
  struct Reading {
    uint64_t visits = 0;
    uint64_t total = 0;
  };
  struct Watch {
    std::string point;
    std::optional<Reading> first;
    Reading last;
    int64_t first_ns = 0;  // when each was seen
    int64_t last_ns = 0;

    uint64_t visits() const { return first && !point.empty() ? last.visits - first->visits : 0; }
  };
  struct Totals {
    uint64_t delay;
    uint64_t place_ns;
    uint64_t sampled_ns;
    uint64_t unplaced_ns;
    uint64_t preempted_ns;
  };
  struct Measure {
    std::string subject;
    int64_t count;
    int64_t time_ns;
  };

  static Reading read(const ring::ProgressPoint& point);
  void begin_measuring(size_t point, const NameFilter& choice);
  Totals read_totals() const;
  int64_t ns_in(int64_t ticks) const;
  format::Batch span(const PlaceBook& places, const Numbers& numbers, int64_t end_ns,
                     const std::vector<Measure>& measures) const;

  ring::Board& board_;
  const RunClock& clock_;
  ring::Experiment experiment_;
  int64_t start_ns_;
  Totals before_;
  int64_t watched_ns_ = 0;
  uint64_t cycles_ = 0;
  std::array<Watch, ring::Board::kMostPoints> watches_;
};

}  // namespace wavelens::record
