#include "probes/gpu/device_clock.hpp"

#include <gtest/gtest.h>

namespace wavelens::gpu {
namespace {

TEST(DeviceClock, FollowsAChangeOfRate) {
  constexpr int64_t kStep = 100 * kMillisecond;
  DeviceClock clock;
  TickReading now{1'000'000, 1'700'000'000 * kSecond};
  const auto run = [&](uint64_t ticks_per_step) {
    for (int step = 0; step < 30; ++step)
      clock.add_reading(now = {now.ticks + ticks_per_step, now.ns + kStep});
  };
  run(300'000'000);
  EXPECT_NEAR(static_cast<double>(now.ticks - clock.ticks_at(now.ns - kStep)), 300'000'000, 2);
  run(300'030'000);  // 100 parts in a million faster
  EXPECT_NEAR(static_cast<double>(now.ticks - clock.ticks_at(now.ns - kStep)), 300'030'000, 2);
}

}  // namespace
}  // namespace wavelens::gpu
