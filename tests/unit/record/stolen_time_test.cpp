#include "record/outside/stolen_time.hpp"

#include <gtest/gtest.h>

#include "base/clock.hpp"

namespace wavelens::record {
namespace {

constexpr int kPeriods = 6000;
constexpr int kPeriodsPerLook = 11;
constexpr int64_t kTick = 4 * kMillisecond;

// What a busy thread is charged, if it runs for `ran_ns` of each period of 1 ms.
int64_t charged(int64_t ran_ns, int periods_per_clock_update, int64_t longest_lag_ns) {
  StolenTime stolen(longest_lag_ns);
  int64_t charged_ns = 0, shown_ns = 0;
  for (int period = 1; period <= kPeriods; ++period) {
    if (!stolen.is_repaid_by(kMillisecond)) charged_ns += kMillisecond;
    if (period % periods_per_clock_update == 0) shown_ns = period * ran_ns;
    if (period % kPeriodsPerLook == 0) stolen.on_look(charged_ns, shown_ns);
  }
  return charged_ns;
}

TEST(StolenTime, SamplesAddUpToTheThreadsClock) {
  for (const int64_t ran_ns : {940 * kMicrosecond, 800 * kMicrosecond}) {
    const auto excess_ms = [&](int64_t lag_ns) {
      return static_cast<double>(charged(ran_ns, 4, lag_ns) - kPeriods * ran_ns) / kMillisecond;
    };
    EXPECT_NEAR(excess_ms(kTick), 3, 3) << ran_ns;
    EXPECT_NEAR(excess_ms(kSecond), kPeriodsPerLook, kPeriodsPerLook) << ran_ns;
  }
}

TEST(StolenTime, AClockThatOnlyLagsCostsNoSample) {
  EXPECT_EQ(charged(kMillisecond, 4, kTick), kPeriods * kMillisecond);
  for (const int periods_per_update : {1, 4, 7, 10, 30, 1000})
    EXPECT_EQ(charged(kMillisecond, periods_per_update, kSecond), kPeriods * kMillisecond)
        << periods_per_update;
}

}  // namespace
}  // namespace wavelens::record
