#include <gtest/gtest.h>

#include "analysis/gpu/device_time.hpp"
#include "analysis/gpu/projection.hpp"
#include "analysis/profile.hpp"
#include "analysis/render/report_text.hpp"
#include "analysis/render/telling_apart.hpp"
#include "made_run.hpp"

namespace wavelens::analysis {
namespace {

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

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

  const Selection& select(const Filter& filter) {
    if (!run_) run_.emplace(maker_.finish());
    return selection_.emplace(*run_, filter);
  }

  const Selection& all() { return selection_ ? *selection_ : select({}); }

  // Compute, idle and not recorded, from one time to just before another.
  std::tuple<int64_t, int64_t, int64_t> parts(int64_t from = 0, int64_t to = 1'000'000) {
    const DeviceTime device = device_times(select({.time = {from, to - 1}})).at(0);
    EXPECT_EQ(device.compute + device.idle + device.unrecorded, device.extent.length());
    return {device.compute, device.idle, device.unrecorded};
  }

  std::map<std::string, int64_t> idle_by_function() {
    std::map<std::string, int64_t> result;
    for (const Weight& weight : make_profile(all(), find_metric(all().run(), kGpuIdleTime)).weights)
      result[std::string(run_->function_of(run_->paths.nodes[weight.stack].frame))] += weight.value;
    return result;
  }

  std::string text_of(std::string_view view, size_t width = 120) {
    return render::report_text(make_report(all().run(), {.view = view, .limits = {.rows = 20}}), "run.wl",
                               {width});
  }

  // A launch from a script, through a framework's Python and then native code.
  void python_launch(uint32_t framework_line, std::string_view native, int64_t duration) {
    format::BatchBuilder& builder = maker_.builder;
    format::StackId stack = 0;
    for (const auto& [file, line] :
         {std::pair("/train.py", 28U), {"/site-packages/adam.py", framework_line}}) {
      const uint32_t module = builder.module({std::to_string(line), format::ModuleKind::kPython, file});
      stack = builder.node(stack, builder.python_location(module, builder.string("step"), line));
    }
    for (const std::string_view name : split(native, ';')) stack = builder.node(stack, maker_.location(name));
    format::Span& call = maker_.span("gpu_api", "launch", 0, duration);
    call.stack = stack;
    call.link_out = ++last_key_;
    maker_.gpu_work(last_key_, "update", duration);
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

TEST_F(GpuTime, WorkGapsAndWaitsAreCutToTheSelectedTime) {
  work("step", 0, 50, 10);
  work("step", 0, 100, 900);
  work("step", 1999, 2000, 1000);
  work("step", 2999, 5000, 1000);
  wait("main;load", 1900, 800);
  EXPECT_EQ(parts(600, 1600), std::tuple(400, 600, 0));
  EXPECT_EQ(parts(1800, 2100), std::tuple(100, 200, 0));
  EXPECT_EQ(parts(200, 300), std::tuple(100, 0, 0));
  EXPECT_EQ(parts(5500, 9000), std::tuple(500, 0, 0));
  EXPECT_TRUE(device_times(select({.time = {7000, 8000}})).empty());
  EXPECT_EQ(parts(1200, 1500), std::tuple(0, 300, 0));
  EXPECT_EQ(idle_by_function(), (std::map<std::string, int64_t>{{"load", 300}}));
}

TEST_F(GpuTime, APauseIsNotIdleAndIsBlamedOnNobody) {
  work("step", 0, 0, 300);
  work("step", 999, 1000, 100);
  maker_.span("pause", "on hold", 200, 400);
  wait("main;load", 1000, 1000);
  maker_.process(11, "shell");
  maker_.span("pause", "on hold", 0, 2000);  // it has no work on the device
  maker_.span("pause", "stopped", 800, 50);
  EXPECT_EQ(parts(500, 700), std::tuple(0, 100, 100));
  EXPECT_EQ(parts(), std::tuple(400, 350, 350));
  EXPECT_EQ(idle_by_function(), (std::map<std::string, int64_t>{{"load", 350}}));
}

TEST_F(GpuTime, OnlyTimeInsideTheChosenRegionCanBeIdle) {
  maker_.builder.batch().facts.push_back({"only_region", "chosen"});
  maker_.span("region", "chosen", 0, 150);
  maker_.span("region", "other", 140, 500, "", 2);
  maker_.span("region", "chosen", 980, 200);
  work("step", 0, 0, 100);
  work("step", 999, 1000, 100);
  EXPECT_EQ(parts(), std::tuple(200, 70, 830));
}

TEST_F(GpuTime, WhatAFilterHidesIsCounted) {
  work("step", 0, 0, 100);
  work("step", 999, 1000, 100);
  wait("main;load", 500, 300);
  wait("main;think", 900, 200);
  const Selection& some = select({.names = {"load"}});
  EXPECT_EQ(charge_idle_time(some, device_times(some), [](const IdleCharge&) {}), 200);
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

TEST_F(GpuTime, PathsThatReadAlikeAreOneRow) {
  python_launch(476, "mul;enqueue;driver+0x10", 100);
  python_launch(476, "mul;enqueue;driver+0x20", 200);
  python_launch(419, "mul;enqueue;driver+0x10", 100);
  EXPECT_MENTIONS(text_of("gpu-api"), "300 ns  75.0%      2  launch  train.py:28 → adam.py:476: enqueue\n");
  EXPECT_MENTIONS(text_of("kernels"), "75.0% from train.py:28 → adam.py:476: step → step → mul → enqueue\n");
}

TEST_F(GpuTime, PathsThatAreCutKeepWhatTellsThemApart) {
  const std::string end = ";a_long_name_of_a_layer;another_long_name_of_a_layer;the_last_layer:9";
  maker_.launch(1, "main;first" + end);
  maker_.launch(2, "main;second" + end);
  EXPECT_MENTIONS(text_of("gpu-api", 80), "first → ");
  EXPECT_MENTIONS(text_of("gpu-api", 80), "second → ");
}

TEST_F(GpuTime, AKernelHasItsHeaviestShapeAndBothLinesOfAGraph) {
  maker_.launch(1, "main:1;replay:5;[captured by];main:2;capture:7");
  for (const auto& [blocks, duration] : {std::pair(8, 10), {8, 15}, {4, 75}}) {
    maker_.gpu_work(1, "step", duration);
    maker_.span_value("grid_x", blocks);
    maker_.span_value("grid_y", 2);
    maker_.span_value("registers", 32);
  }
  EXPECT_MENTIONS(text_of("kernels"),
                  "  grid 4×2, 32 registers (75.0% of its time; 2 shapes)\n"
                  "      from main → replay (app.c:5), captured by main → capture (app.c:7)\n");
}

TEST(KernelNames, KeepWhatTellsThemApart) {
  using Names = std::vector<std::string>;
  EXPECT_EQ(render::names_told_apart(
                {"void at::each<4, at::Unary<float, at::in::Mul<float> > >(int)",
                 "void at::each<4, at::sqrt(at::Iterator&)::{lambda()#2}>(int)",
                 "void at::each<4, at::Fill<float> >(int)", "void at::each<4, at::Fill<double> >(int)"},
                40),
            (Names{"each<…Unary…Mul…>", "each<…sqrt…>", "each<…float…Fill…>", "each<…double…Fill…>"}));
  EXPECT_EQ(render::names_told_apart(
                {"gemm_f32_tilesize32x32_stage3_whole", "gemm_f32_tilesize32x32_stage3_split"}, 20),
            (Names{"gemm_f32_tiles…whole", "gemm_f32_tiles…split"}));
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
