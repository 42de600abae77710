#include "format/vocabulary.hpp"

#include <algorithm>

namespace wavelens::format {

int64_t Batch::unix_ns(uint64_t ticks) const {
  if (clock.empty()) return static_cast<int64_t>(ticks);
  size_t next = std::min<size_t>(1, clock.size() - 1);
  while (next + 1 < clock.size() && clock[next].ticks < ticks) ++next;
  const ClockSync& to = clock[next];
  const ClockSync& from = clock[next == 0 ? 0 : next - 1];

  // The arithmetic wraps or saturates, because the numbers come from a file.
  const auto difference = [](uint64_t a, uint64_t b) {
    return static_cast<double>(static_cast<int64_t>(a - b));
  };
  const double ns_per_tick =
      to.ticks == from.ticks ? 1.0 : difference(to.unix_ns, from.unix_ns) / difference(to.ticks, from.ticks);
  const double offset = std::clamp(difference(ticks, from.ticks) * ns_per_tick, -1e18, 1e18);
  return static_cast<int64_t>(static_cast<uint64_t>(from.unix_ns) + static_cast<int64_t>(offset));
}

int64_t Batch::total_of(std::string_view metric) const {
  const auto is_named = [&](const Metric& row) { return row.name == metric; };
  const size_t wanted = std::find_if(metrics.begin(), metrics.end(), is_named) - metrics.begin();
  int64_t total = 0;
  for (const Sample& sample : samples) total += sample.metric == wanted ? sample.value : 0;
  return total;
}

}  // namespace wavelens::format
