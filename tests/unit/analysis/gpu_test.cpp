#include <gtest/gtest.h>

#include "analysis/gpu/device_time.hpp"
#include "analysis/gpu/projection.hpp"
#include "analysis/profile.hpp"
#include "made_run.hpp"

namespace wavelens::analysis {
namespace {

class GpuTime : public testing::Test {
 protected:
  GpuTime() { maker_.process(10, "app"); }

  void work(std::string_view name, uint64_t launched, uint64_t ts, int64_t duration, uint32_t tid = 1) {
    maker_.launch(++last_key_, "main;launch", launched, tid);
    maker_.gpu_work(last_key_, name, duration, ts, name == "copy" ? 100 : -1);
    if (name == "reduce") maker_.span_value("communication", 1);
  }

  // Of a worker, for a handoff that thread 1 makes.
  void handed_work(uint64_t handed_off, uint64_t launched, uint64_t ts, int64_t duration) {
    maker_.span("handoff", "backward pass", handed_off, 0).link_out = ++last_key_;
    work("gradient", launched, ts, duration, 2);
    maker_.builder.batch().spans.end()[-2].link_in = last_key_ - 1;
  }

  void wait(std::string_view path, uint64_t end, int64_t length, uint32_t tid = 1) {
    maker_.measure("wait_time", "ns", path, length, tid);
    maker_.builder.batch().samples.back().ticks = end;
  }

  const Selection& all() {
    if (!run_) selection_.emplace(run_.emplace(maker_.finish()), Filter{});
    return *selection_;
  }

  std::map<std::string, int64_t> idle_by_function() {
    std::map<std::string, int64_t> result;
    for (const Weight& weight : make_profile(all(), find_metric(all().run(), kGpuIdleTime)).weights)
      result[std::string(run_->function_of(run_->paths.nodes[weight.stack].frame))] += weight.value;
    return result;
  }

  RunMaker maker_;
  uint64_t last_key_ = 0;
  std::optional<model::Run> run_;
  std::optional<Selection> selection_;
};

TEST_F(GpuTime, OverlapsCountOnceAndThePartsAddUp) {
  work("step", 0, 100, 100);
  work("step", 0, 150, 100);
  work("reduce", 0, 200, 100);
  work("copy", 0, 280, 50);
  maker_.process(11, "other");
  work("step", 379, 400, 10);
  const std::vector<DeviceTime> devices = device_times(all());
  ASSERT_EQ(devices.size(), 1U);
  const DeviceTime& device = devices[0];
  EXPECT_EQ(std::tuple(device.compute, device.communication, device.copy, device.idle),
            std::tuple(160, 50, 30, 70));
  EXPECT_EQ(std::tuple(device.extent.start, device.extent.end), std::tuple(100, 410));
  EXPECT_EQ(std::tuple(device.all_communication, device.all_copy), std::tuple(100, 50));
  EXPECT_EQ(std::tuple(device.idle_before_launch, device.idle_after_launch), std::tuple(50, 20));
}

TEST_F(GpuTime, IdleTimeGoesToWhatTheLateThreadDidThen) {
  work("step", 0, 0, 1000);
  work("step", 1999, 2000, 1000);
  maker_.sample("main;synchronize", 300, 900);
  maker_.sample("main;prepare", 300, 1200);
  wait("main;load", 1900, 600);
  wait("main;finish", 2900, 800);
  wait("unrelated", 3000, 3000, 7);
  EXPECT_EQ(idle_by_function(), (std::map<std::string, int64_t>{{"prepare", 300}, {"load", 600}}));
}

TEST_F(GpuTime, SamplesExplainNoMoreThanThereWas) {
  work("step", 0, 0, 100);
  work("step", 199, 200, 100);
  maker_.sample("main;first", 750, 120);
  maker_.sample("main;second", 250, 180);
  EXPECT_EQ(idle_by_function(), (std::map<std::string, int64_t>{{"first", 75}, {"second", 25}}));
}

TEST_F(GpuTime, AWorkerIsNotBlamedForTheTimeBeforeItsHandoff) {
  work("step", 0, 0, 100);
  handed_work(800, 999, 1000, 100);
  maker_.sample("main;loss", 700, 700);
  wait("worker;sleep", 850, 850, 2);
  EXPECT_EQ(idle_by_function(), (std::map<std::string, int64_t>{{"loss", 700}, {"sleep", 50}}));
}

TEST_F(GpuTime, ARegionHasTheWorkThatWasLaunchedInsideIt) {
  work("before", 5, 100, 1);
  work("step", 12, 200, 30);
  work("of_another_thread", 13, 230, 2, 3);
  handed_work(18, 40, 300, 50);
  work("after", 20, 400, 4);
  const model::Run& run = all().run();
  const auto thread =
      std::find_if(run.tracks.begin(), run.tracks.end(), [](const auto& track) { return track.tid == 1; });
  const Projected work = Projection(run).of(
      {.ts = 10, .duration = 10, .track = static_cast<model::TrackId>(thread - run.tracks.begin())});
  EXPECT_EQ(std::tuple(work.count, work.gpu_time, work.time.low, work.time.high),
            std::tuple(2, 80, 200, 350));
}

TEST(SpanStatistics, TheDeviationIsThatOfASampleEvenFarFromZero) {
  SpanStatistics first;
  SpanStatistics second;
  constexpr int64_t kBase = 1'000'000'000'000;
  first.add(model::Span{.duration = kBase + 2});
  EXPECT_FALSE(first.deviation());
  for (const int64_t offset : {4, 4, 4, 5, 5, 7, 9}) second.add(model::Span{.duration = kBase + offset});
  first.add(second);
  EXPECT_NEAR(first.deviation().value_or(0), 2.138, 0.001);
}

}  // namespace
}  // namespace wavelens::analysis
