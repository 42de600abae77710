#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "format/causal/board.hpp"
#include "record/causal/place_book.hpp"
#include "record/run_clock.hpp"

namespace wavelens::record {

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
    uint64_t visits_before = 0;
    std::optional<Reading> first;
    Reading last;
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
  Totals read_totals() const;
  int64_t ns_in(int64_t ticks) const;
  format::Batch span(const PlaceBook& places, const Numbers& numbers, int64_t end_ns,
                     const std::vector<Measure>& measures) const;

  ring::Board& board_;
  const RunClock& clock_;
  ring::Experiment experiment_;
  int64_t start_ns_;
  Totals before_;
  bool has_watched_ = false;
  std::array<Watch, ring::Board::kMostPoints> watches_;
};

}  // namespace wavelens::record
