#include "model/merge/clock_fitting.hpp"

#include <queue>
#include <set>
#include <span>

namespace wavelens::model::merge {
namespace {

constexpr double kMostDrift = 1e-3;  // twice what a kernel lets a time daemon ask for
constexpr double kMarginNs = 50'000;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// At that time, a clock's shift must be at least, or at most, so much.
struct Limit {
  double time = 0;  // since the first knot
  double shift = 0;
  bool is_lower = false;
};

struct Line {
  double offset = 0;
  double drift = 0;

  double at(double time) const { return offset + drift * time; }
};

// The offsets that lines of one drift may have.
struct Room {
  double low = -kInfinity;
  double high = kInfinity;

  double width() const { return high - low; }
};

Room room_at(std::span<const Limit> limits, double drift) {
  Room room;
  for (const Limit& limit : limits) {
    const double offset = limit.shift - drift * limit.time;
    limit.is_lower ? room.low = std::max(room.low, offset) : room.high = std::min(room.high, offset);
  }
  return room;
}

// The room is concave in the drift. Of the drifts that leave nearly the most, the smallest is the likeliest.
double fit_drift(std::span<const Limit> limits) {
  constexpr int kSteps = 50;
  const auto width = [&](double drift) { return room_at(limits, drift).width(); };
  double low = -kMostDrift;
  double high = kMostDrift;
  for (int step = 0; step < kSteps; ++step) {
    const double third = (high - low) / 3;
    width(low + third) < width(high - third) ? low += third : high -= third;
  }
  const double widest = std::min(width(low), 2 * kMarginNs);
  const double wanted = widest - std::abs(widest) / 10;
  if (width(0) >= wanted) return 0;
  double enough = low;
  double too_small = 0;
  for (int step = 0; step < kSteps; ++step) {
    const double middle = (enough + too_small) / 2;
    (width(middle) >= wanted ? enough : too_small) = middle;
  }
  return enough;
}

// The middle of the room is the safest guess. But a clock that is a little off is not moved a long way for
// it.
Line fit_line(std::span<const Limit> limits) {
  const double drift = fit_drift(limits);
  const Room room = room_at(limits, drift);
  const double needed = std::isfinite(room.width()) ? std::max(room.low, -room.high) : 0;
  const double margin = std::max(needed, kMarginNs);
  if (room.width() <= 2 * margin) return {(room.low + room.high) / 2, drift};
  return {std::clamp(0.0, room.low + margin, room.high - margin), drift};
}

class Fitter {
 public:
  Fitter(ClockBounds& bounds, size_t clock_count, const ClockShift& grid)
      : grid_(grid), shifts_(clock_count), ties_(clock_count), is_placed_(clock_count) {
    for (const auto& [link, hull] : bounds.hulls()) {
      ties_[link.to].push_back({link.from, true, hull});
      ties_[link.from].push_back({link.to, false, hull});
    }
  }

  FittedClocks fit() {
    constexpr int kMostSweeps = 100;
    std::vector<Suspect> suspects;
    for (uint32_t clock = 0; clock < ties_.size(); ++clock) suspects.push_back({doubt_of(clock), clock});
    std::vector<Suspect> starts = suspects;
    std::sort(starts.begin(), starts.end());
    for (const auto& [doubt, clock] : starts) {
      if (!is_placed_[clock]) place_outwards(clock, suspects);
    }
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      size_t moved = 0;
      for (const uint32_t clock : order_) moved += mend(clock);
      if (moved == 0) return {std::move(shifts_), true};
    }
    return {std::move(shifts_), false};
  }

 private:
  using Suspect = std::pair<double, uint32_t>;  // a clock, after its doubt

  struct Tie {
    uint32_t other;
    bool is_incoming;
    std::span<const Bound> bounds;
  };

  void add_limits(const Tie& tie, std::vector<Limit>& limits) const {
    const ClockShift& other = shifts_[tie.other];
    for (const auto [cause, lead] : tie.bounds) {
      const int64_t effect = cause + lead;
      const auto time = static_cast<double>((tie.is_incoming ? effect : cause) - grid_.first_knot);
      const auto slack = static_cast<double>(lead);
      limits.push_back(
          {time, tie.is_incoming ? other.at(cause) - slack : other.at(effect) + slack, tie.is_incoming});
    }
  }

  bool keeps(uint32_t clock, std::span<const Limit> limits) const {
    return std::ranges::all_of(limits, [&](const Limit& limit) {
      const double shift = shifts_[clock].at(grid_.first_knot + static_cast<int64_t>(limit.time));
      return limit.is_lower ? shift >= limit.shift : shift <= limit.shift;
    });
  }

  // The share of its ties that have a broken bound.
  double doubt_of(uint32_t clock) const {
    const auto is_broken = [&](const Tie& tie) {
      return std::ranges::any_of(tie.bounds, [](Bound bound) { return bound.lead_ns < 0; });
    };
    return static_cast<double>(std::ranges::count_if(ties_[clock], is_broken)) /
           static_cast<double>(std::max<size_t>(ties_[clock].size(), 1));
  }

  // Clocks that can stay as they are come first, so that a wrong one is moved to them, and not they to it.
  void place_outwards(uint32_t start, const std::vector<Suspect>& suspects) {
    std::priority_queue<Suspect, std::vector<Suspect>, std::greater<>> reached;
    std::queue<uint32_t> to_move;
    std::set<uint32_t> seen = {start};
    for (to_move.push(start); !reached.empty() || !to_move.empty();) {
      const bool may_move = reached.empty();
      const uint32_t clock = may_move ? to_move.front() : reached.top().second;
      may_move ? to_move.pop() : reached.pop();
      if (may_move) {
        mend(clock);
      } else if (!keeps(clock, limits_of(clock))) {
        to_move.push(clock);
        continue;
      }
      is_placed_[clock] = true;
      order_.push_back(clock);
      for (const Tie& tie : ties_[clock]) {
        if (seen.insert(tie.other).second) reached.push(suspects[tie.other]);
      }
    }
  }

  std::vector<Limit> limits_of(uint32_t clock) const {
    std::vector<Limit> limits;
    for (const Tie& tie : ties_[clock]) {
      if (is_placed_[tie.other]) add_limits(tie, limits);
    }
    return limits;
  }

  // Returns whether it broke a bound with a clock that has been placed.
  bool mend(uint32_t clock) {
    const std::vector<Limit> limits = limits_of(clock);
    if (keeps(clock, limits)) return false;
    const Line line = fit_line(limits);
    ClockShift& shift = shifts_[clock] = grid_;
    for (size_t knot = 0; knot < shift.knots.size(); ++knot) shift.knots[knot] = line.at(time_of(knot));
    if (shift.knots.size() > 2 && !keeps(clock, limits)) bend(shift, line, limits);
    return true;
  }

  // Where no one line will do, each knot goes by the limits of the stretches on its two sides.
  void bend(ClockShift& shift, Line line, std::span<const Limit> limits) const {
    for (size_t knot = 0; knot < shift.knots.size(); ++knot) {
      std::vector<Limit> near;
      for (const Limit& limit : limits) {
        const double distance = limit.time - time_of(knot);
        if (std::abs(distance) <= static_cast<double>(grid_.spacing))
          near.push_back({distance, limit.shift - line.at(limit.time), limit.is_lower});
      }
      shift.knots[knot] += fit_line(near).offset;
    }
  }

  double time_of(size_t knot) const { return static_cast<double>(knot) * static_cast<double>(grid_.spacing); }

  const ClockShift& grid_;
  std::vector<ClockShift> shifts_;
  std::vector<std::vector<Tie>> ties_;
  std::vector<bool> is_placed_;
  std::vector<uint32_t> order_;  // in which they were placed
};

}  // namespace

FittedClocks fit_clocks(ClockBounds& bounds, size_t clock_count, const ClockShift& grid) {
  return Fitter(bounds, clock_count, grid).fit();
}

}  // namespace wavelens::model::merge
