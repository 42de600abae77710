// What the order of events says about how far clocks differ, in a size that does not grow with their number.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "model/clock_shift.hpp"

namespace wavelens::model::merge {

// A shift of 0, with knots over the times of a run.
ClockShift knots_over(TimeRange unix_times);

// Something at `cause_ns` on one clock came before something at `lead_ns` more on another.
struct Bound {
  int64_t cause_ns = 0;
  int64_t lead_ns = 0;

  bool operator<(const Bound& other) const {
    return std::tie(cause_ns, lead_ns) < std::tie(other.cause_ns, other.lead_ns);
  }
};

class ClockBounds {
 public:
  struct Link {
    uint32_t from = 0;
    uint32_t to = 0;
    int64_t stretch = 0;  // between two knots

    bool operator<(const Link& other) const {
      return std::tie(from, to, stretch) < std::tie(other.from, other.to, other.stretch);
    }
  };

  explicit ClockBounds(const ClockShift& grid) : first_knot_(grid.first_knot), spacing_(grid.spacing) {}

  void add(uint32_t from, uint32_t to, Bound bound);
  void absorb(const ClockBounds& other);
  // A shift is linear within a stretch, so only the lower convex hull of its bounds can decide anything.
  const std::map<Link, std::vector<Bound>>& hulls();

  void transfer(auto& archive) { archive(bounds_); }

 private:
  static void append(std::vector<Bound>& bounds, Bound bound);

  int64_t first_knot_;
  int64_t spacing_;
  std::map<Link, std::vector<Bound>> bounds_;
};

}  // namespace wavelens::model::merge
