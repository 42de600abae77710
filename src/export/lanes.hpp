#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <vector>

namespace wavelens::exporters {

// Deals the spans of one track out to lanes, within each of which they nest. The first lane gets all that it
// can.
class Lanes {
 public:
  struct Open {
    int64_t end = 0;
    uint64_t tag = 0;  // the caller's
  };
  using EndVisitor = std::function<void(size_t lane, const Open&)>;

  explicit Lanes(EndVisitor on_end) : on_end_(std::move(on_end)) {}

  // Spans must come by their starts, and the longer first. Returns the lane, after ending what has ended in
  // it.
  size_t begin(int64_t start, const Open& span);
  // So that something else can be put in the first lane at that time.
  void end_in_first_until(int64_t time) { end_until(0, time); }
  // Leaves it ready for another track.
  void end_all();

 private:
  // Looking for a place to nest in all lanes would be quadratic. So the others hold one span at a time.
  static constexpr size_t kNestingLanes = 8;
  using FreeFrom = std::pair<int64_t, size_t>;

  void end_until(size_t lane, int64_t time);

  EndVisitor on_end_;
  std::vector<std::vector<Open>> lanes_{kNestingLanes};
  std::priority_queue<FreeFrom, std::vector<FreeFrom>, std::greater<>> flat_lanes_;
};

}  // namespace wavelens::exporters
