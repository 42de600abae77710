#include "record/monitor/counter_log.hpp"

#include <algorithm>
#include <cmath>

#include "base/clock.hpp"

namespace wavelens::record {
namespace {

constexpr int64_t kLongestSilence = 5 * kSecond;
constexpr int64_t kShortestBusyInterval = 20 * kMillisecond;  // the kernel's account moves in ticks

}  // namespace

void CounterLog::add(const Readings& readings, const Moment& now, Use use, const format::Track& track,
                     format::BatchBuilder& builder) {
  const int64_t interval_ns = now.ns - previous_.ns;
  for (const Reading& reading : readings) {
    Series& series = series_[reading.name];
    const double rise = std::max(reading.value - series.raw, 0.0);  // a device may reset its counters
    series.raw = reading.value;
    const bool is_total = reading.kind == Reading::Kind::kTotal;
    const bool is_busy_time = reading.kind == Reading::Kind::kBusyTime;
    const bool is_new = series.stored_ns == 0;
    const bool is_too_soon = is_busy_time && interval_ns < kShortestBusyInterval;
    if (use == Use::kSkip || (is_too_soon && is_new)) continue;

    double value = is_total ? series.value + rise : reading.value;
    if (is_busy_time)
      value = is_too_soon ? series.value : std::round(100 * rise / static_cast<double>(interval_ns));
    const bool has_changed = value != series.value;
    if (!is_new && !has_changed && use != Use::kStoreAll && now.ns - series.stored_ns < kLongestSilence)
      continue;

    const auto store = [&](uint64_t ticks, double stored) {
      builder.batch().counters.push_back({builder.track(track), builder.string(reading.name), ticks, stored});
    };
    if (is_new ? is_total : has_changed && series.stored_ns < previous_.ns)
      store(previous_.ticks, series.value);
    store(now.ticks, value);
    series.value = value;
    series.stored_ns = now.ns;
  }
  previous_ = now;
}

void CounterLog::restart() {
  for (auto& [name, series] : series_) series = {series.raw};
}

}  // namespace wavelens::record
