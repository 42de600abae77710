#include "record/causal/schedule.hpp"

#include <algorithm>

namespace wavelens::record {
namespace {

// So each experiment is next to a baseline, and a change in the program's pace or the machine's is followed.
constexpr size_t kBaselineEvery = 3;
constexpr int64_t kLeastShareOfHottest = 100;

}  // namespace

std::vector<ring::PlaceId> ExperimentSchedule::candidates() const {
  std::vector<ring::PlaceId> ids = places_.hottest_first();
  if (ids.empty()) return ids;
  const int64_t least_ns = places_[ids[0]].cpu_ns / kLeastShareOfHottest;
  std::erase_if(ids, [&](ring::PlaceId id) { return places_[id].cpu_ns < least_ns; });
  ids.resize(std::min(ids.size(), options_.most_places));
  return ids;
}

// What has been tried least comes next. Of a place's speed-ups the greatest is first, as it tells the most.
ring::Experiment ExperimentSchedule::next() {
  std::vector<ring::PlaceId> ids = candidates();
  if (count_ % kBaselineEvery == 0 || ids.empty()) return {};
  std::ranges::shuffle(ids, random_);
  const auto tries_of = [&](ring::PlaceId id) {
    uint32_t total = 0;
    for (const uint32_t speedup : options_.speedups) total += tries_[places_[id].name()][speedup];
    return total;
  };
  const ring::PlaceId place = std::ranges::min(ids, {}, tries_of);
  std::map<uint32_t, uint32_t>& tries = tries_[places_[place].name()];
  return {place, *std::min_element(options_.speedups.rbegin(), options_.speedups.rend(),
                                   [&](uint32_t a, uint32_t b) { return tries[a] < tries[b]; })};
}

void ExperimentSchedule::count(const ring::Experiment& finished) {
  ++count_;
  if (finished.speedup != 0) ++tries_[places_[finished.place].name()][finished.speedup];
}

size_t ExperimentSchedule::experiments_for(size_t rounds) const {
  const size_t sped_up = rounds * candidates().size() * options_.speedups.size();
  return sped_up * kBaselineEvery / (kBaselineEvery - 1) + 1;
}

}  // namespace wavelens::record
