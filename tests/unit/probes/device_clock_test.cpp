#include "probes/gpu/device_clock.hpp"

#include <gtest/gtest.h>

#include "base/hash.hpp"
#include "probes/gpu/bounded_clock.hpp"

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

constexpr double kTicksPerNs = 2.5;

// A device whose clock has an offset and drifts, and a host that learns of it only through bounds.
class PlantedClock {
 public:
  void set_drift(double parts_per_million) { drift_ = parts_per_million / 1e6; }
  void step_device(int64_t ns) { device_ns_ += static_cast<double>(ns); }

  void wait(int64_t ns) {
    host_ns_ += ns;
    device_ns_ += static_cast<double>(ns) * (1 + drift_);
  }

  // A call in which the device makes a stamp. Each side of the stamp takes up to `slack` more.
  void call(int64_t slack) {
    const uint64_t start = ticks();
    wait(200 + static_cast<int64_t>(mix_bits(++draws_) % slack));
    const int64_t stamp = device_ns();
    wait(200 + static_cast<int64_t>(mix_bits(++draws_) % slack));
    clock_.add_not_before({start, stamp}, kTicksPerNs);
    clock_.add_not_after({ticks(), stamp}, kTicksPerNs);
  }

  // Calls for a while, and returns the largest error of an estimate on the way.
  double run(int64_t duration, int64_t slack) {
    double worst = 0;
    for (const int64_t end = host_ns_ + duration; host_ns_ < end; wait(5 * kMillisecond)) {
      call(slack);
      worst = std::max(worst, std::abs(error_ns()));
    }
    return worst;
  }

  void see_work_done() { clock_.add_not_after({ticks(), device_ns()}, kTicksPerNs); }
  double error_ns() {
    const uint64_t estimate = clock_.estimate(kTicksPerNs).ticks_at(device_ns());
    return static_cast<double>(static_cast<int64_t>(estimate - ticks())) / kTicksPerNs;
  }

 private:
  static constexpr int64_t kDeviceEpoch = 1'700'000'000 * kSecond;

  uint64_t ticks() const { return static_cast<uint64_t>(static_cast<double>(host_ns_) * kTicksPerNs); }
  int64_t device_ns() const { return kDeviceEpoch + static_cast<int64_t>(device_ns_); }

  BoundedClock clock_;
  int64_t host_ns_ = 5 * kSecond;
  double device_ns_ = 0;
  double drift_ = 0;
  uint64_t draws_ = 0;
};

TEST(BoundedClock, FollowsDriftEitherWayAndAsItChanges) {
  PlantedClock planted;
  for (const double drift : {80.0, -80.0, 0.0, 500.0}) {  // left alone, 80 is 240 microseconds in each run
    planted.set_drift(drift);
    EXPECT_LT(planted.run(2 * kSecond, 4000), 60'000) << drift;
    EXPECT_LT(planted.run(kSecond, 4000), 3000) << drift;
  }
}

TEST(BoundedClock, TakesNoRateFromLooseBounds) {
  PlantedClock planted;
  planted.call(1000);
  planted.wait(150 * kMillisecond);
  planted.call(5 * kMillisecond);
  planted.wait(100 * kSecond);
  EXPECT_NEAR(planted.error_ns(), -600, 600);
}

TEST(BoundedClock, DoesNotLetLongWorkEndAfterTheWaitForIt) {
  PlantedClock planted;
  planted.set_drift(50);
  planted.call(1000);
  planted.wait(100 * kSecond);
  EXPECT_GT(planted.error_ns(), 4e6);
  planted.see_work_done();
  EXPECT_NEAR(planted.error_ns(), 0, 10);
}

TEST(BoundedClock, RecoversWhenTheDevicesClockIsSet) {
  for (const int64_t step : {3600 * kSecond, -3600 * kSecond, 20 * kMillisecond, -20 * kMillisecond}) {
    PlantedClock planted;
    planted.run(2 * kSecond, 4000);
    planted.step_device(step);
    planted.run(500 * kMillisecond, 4000);
    EXPECT_LT(planted.run(kSecond, 4000), 5000) << step;
  }
}

TEST(DeviceClock, IsSetForwardOnlyIfItMustBe) {
  const DeviceClock clock = DeviceClock::through({1000, 100}, 2);
  EXPECT_EQ(clock.not_before({1100, 200}).ticks_at(300), 1400U);
  EXPECT_EQ(clock.not_before({1250, 200}).ticks_at(300), 1450U);
}

}  // namespace
}  // namespace wavelens::gpu
