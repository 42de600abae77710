#include "probes/gpu/bounded_clock.hpp"

#include <algorithm>

namespace wavelens::gpu {
namespace {

constexpr int64_t kPeriod = 100 * kMillisecond;
// Far more than any oscillator's. Bounds that ask for more are wrong, or the clock was set.
constexpr double kMostDrift = 0.002;

double ticks_between(const TickReading& from, const TickReading& to) {
  return static_cast<double>(static_cast<int64_t>(to.ticks - from.ticks));
}

// How far `bound` lies above the line through `other`.
double lead_over(const TickReading& bound, const TickReading& other, double rate) {
  return ticks_between(other, bound) - static_cast<double>(bound.ns - other.ns) * rate;
}

}  // namespace

void BoundedClock::Bounds::add(const TickReading& bound, double rate, double sign) {
  size_t place = size;
  while (place > 0 && kept[place - 1].ns / kPeriod > bound.ns / kPeriod) --place;
  if (place > 0 && kept[place - 1].ns / kPeriod == bound.ns / kPeriod) {
    if (sign * lead_over(bound, kept[place - 1], rate) > 0) kept[place - 1] = bound;
    return;
  }
  if (size == kPeriods) {
    if (place-- == 0) return;
    drop_oldest();
  }
  std::copy_backward(kept + place, kept + size, kept + size + 1);
  kept[place] = bound;
  ++size;
}

void BoundedClock::Bounds::drop_oldest() {
  std::copy(kept + 1, kept + size, kept);
  --size;
}

void BoundedClock::add_not_before(const TickReading& bound, double ticks_per_ns) {
  // A clock that was set back would otherwise never outweigh the bounds from before.
  if (lower_.size > 0 && lower_.end()[-1].ns - bound.ns > kSecond && lower_.end()[-1].ticks < bound.ticks)
    lower_.size = upper_.size = 0;
  lower_.add(bound, ticks_per_ns * drift_, 1);
}

void BoundedClock::add_not_after(const TickReading& bound, double ticks_per_ns) {
  upper_.add(bound, ticks_per_ns * drift_, -1);
}

// A line can pass above one bound and below another only at some rates. The range is empty if none can.
BoundedClock::Rates BoundedClock::possible_rates(double ticks_per_ns) const {
  Rates rates{ticks_per_ns * (1 - kMostDrift), ticks_per_ns * (1 + kMostDrift)};
  for (const TickReading& lower : lower_) {
    for (const TickReading& upper : upper_) {
      if (upper.ns == lower.ns) continue;
      const double rate = ticks_between(lower, upper) / static_cast<double>(upper.ns - lower.ns);
      if (upper.ns > lower.ns) rates.fastest = std::min(rates.fastest, rate);
      if (upper.ns < lower.ns) rates.slowest = std::max(rates.slowest, rate);
    }
  }
  return rates;
}

// The last lower bound always stays.
bool BoundedClock::drop_oldest() {
  if (upper_.size == 0) return false;
  (lower_.size > 1 && lower_.begin()->ns <= upper_.begin()->ns ? lower_ : upper_).drop_oldest();
  return true;
}

DeviceClock BoundedClock::estimate(double ticks_per_ns) {
  Rates rates = possible_rates(ticks_per_ns);
  while (rates.slowest > rates.fastest && drop_oldest()) rates = possible_rates(ticks_per_ns);
  const double rate = std::clamp(ticks_per_ns * drift_, rates.slowest, rates.fastest);
  drift_ = rate / ticks_per_ns;
  const auto is_looser = [&](const TickReading& one, const TickReading& other) {
    return lead_over(one, other, rate) < 0;
  };
  return DeviceClock::through(*std::max_element(lower_.begin(), lower_.end(), is_looser), rate);
}

}  // namespace wavelens::gpu
