#include "runtime/late_ticks.hpp"

#include <gtest/gtest.h>

namespace wavelens::runtime {
namespace {

constexpr int64_t kTick = 4000;

TEST(LateTicks, ALongCallGetsWholeTicksAndTheNextSampleTheRest) {
  LateTicks ticks;
  EXPECT_EQ(ticks.on_time(1000, 51'000, false, kTick), 1000);
  EXPECT_EQ(ticks.on_time(6500, 56'500, true, kTick), 5000);
  EXPECT_EQ(ticks.on_time(14'200, 64'200, true, kTick), 13'000);
  EXPECT_EQ(ticks.on_time(17'010, 67'010, false, kTick), 17'010);
  EXPECT_EQ(ticks.on_time(25'000, 75'000, true, kTick), 25'000);
}

TEST(LateTicks, AThreadThatHasSleptKeepsAllItsTime) {
  LateTicks ticks;
  ticks.on_time(1000, 51'000, false, kTick);
  EXPECT_EQ(ticks.on_time(6500, 59'000, true, kTick), 6500);
}

}  // namespace
}  // namespace wavelens::runtime
