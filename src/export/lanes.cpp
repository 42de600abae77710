#include "export/lanes.hpp"

namespace wavelens::exporters {

size_t Lanes::begin(int64_t start, const Open& span) {
  size_t lane = 0;
  for (; lane < kNestingLanes; ++lane) {
    end_until(lane, start);
    if (lanes_[lane].empty() || lanes_[lane].back().end >= span.end) break;
  }
  if (lane == kNestingLanes) {
    if (flat_lanes_.empty() || flat_lanes_.top().first > start) {
      lane = lanes_.size();
      lanes_.emplace_back();
    } else {
      lane = flat_lanes_.top().second;
      flat_lanes_.pop();
      end_until(lane, start);
    }
    flat_lanes_.emplace(span.end, lane);
  }
  lanes_[lane].push_back(span);
  return lane;
}

void Lanes::end_until(size_t lane, int64_t time) {
  for (std::vector<Open>& open = lanes_[lane]; !open.empty() && open.back().end <= time; open.pop_back())
    on_end_(lane, open.back());
}

void Lanes::end_all() {
  for (size_t lane = 0; lane < lanes_.size(); ++lane) end_until(lane, INT64_MAX);
  lanes_.resize(kNestingLanes);
  flat_lanes_ = {};
}

}  // namespace wavelens::exporters
