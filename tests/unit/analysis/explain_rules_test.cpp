// The rules that need a GPU or a quota, on runs whose savings can be worked out by hand.
#include <gtest/gtest.h>

#include "analysis/explain/explanation.hpp"
#include "base/clock.hpp"
#include "made_run.hpp"

namespace wavelens::analysis::explain {
namespace {

constexpr int64_t kUs = kMicrosecond;
constexpr int64_t kMs = kMillisecond;

void expect_first(const Explanation& explanation, std::string_view kind, uint32_t line, double milliseconds) {
  ASSERT_FALSE(explanation.findings.empty());
  const Finding& first = explanation.findings[0];
  EXPECT_EQ(first.kind, kind) << first.title;
  EXPECT_EQ(first.line, line);
  EXPECT_NEAR(static_cast<double>(first.saving) / kMs, milliseconds, milliseconds / 50);
}

// One thread and its GPU, which keep time as real ones do.
class ExplainRules : public testing::Test {
 protected:
  ExplainRules() { maker_.process(1, "app"); }

  void host(std::string_view path, int64_t time) { maker_.sample(path, time, now_ += time); }

  // Its values may follow.
  void submit(std::string_view path, std::string_view name, int64_t time, int64_t bytes = -1,
              uint64_t queue = 0) {
    maker_.span("gpu_api", "submit", now_, 5 * kUs, path).link_out = ++links_;
    now_ += 5 * kUs;
    const int64_t start = std::max(now_, free_[queue]) + kUs;
    maker_.gpu_work(links_, name, time, start, bytes);
    maker_.builder.batch().spans.back().track =
        maker_.builder.track({~queue, format::TrackKind::kGpuQueue, "stream", 0, 0});
    free_[queue] = start + time;
  }

  // One kernel every 20 µs.
  void launch_with_a_quarter_in_cupti(int64_t kernel_time) {
    format::BatchBuilder& builder = maker_.builder;
    const uint32_t cupti = builder.module({"c0ffee", format::ModuleKind::kElf, "/no/such/libcupti.so.13"});
    const format::StackId own = maker_.stack("main:1");
    const format::StackId recording = builder.node(own, builder.code_location(cupti, 0x10));
    for (int step = 0; step < 5000; ++step) {
      submit("main:1", "tiny", kernel_time);
      maker_.sample_at(step % 4 == 0 ? recording : own, 20 * kUs, now_ += 15 * kUs);
    }
  }

  void wait(std::string_view path) {
    const int64_t end = std::max({now_, free_[0], free_[1]}) + kUs;
    maker_.span("gpu_api", "wait", now_, end - now_, path);
    maker_.span_value("synchronizes", 1);
    now_ = end;
  }

  void shape(int64_t blocks, int64_t occupancy) {
    maker_.span_value("grid_x", blocks);
    maker_.span_value("block_x", 256);
    maker_.span_value("occupancy_percent", occupancy);
  }

  void reading(std::string_view name, int64_t ts, double value) {
    const uint32_t device = maker_.builder.track({99, format::TrackKind::kDevice, "GPU", 0, 0});
    maker_.builder.batch().counters.push_back(
        {device, maker_.builder.string(name), static_cast<uint64_t>(ts), value});
  }

  void fault_at(format::StackId stack, int64_t time, int64_t end, uint32_t tid) {
    maker_.sample_at(stack, time, end, tid);
    format::Sample twin = maker_.builder.batch().samples.back();
    twin.metric = maker_.builder.metric({"fault_time", "ns", "sum"});
    maker_.builder.batch().samples.push_back(twin);
  }

  void hold_with_faults(double pages, double faults) {
    for (int step = 0; step <= 100; ++step) {
      maker_.counter(format::TrackKind::kProcess, "rss_bytes", step * 10 * kMs, 4096 * pages);
      maker_.counter(format::TrackKind::kProcess, "minor_faults_total", step * 10 * kMs, faults * step / 100);
    }
  }

  // In each 10 ms, 6 in faults and 1 in those calls.
  void refill(int steps, std::string_view calls = "free;munmap", uint32_t tid = 1) {
    const format::StackId freeing = maker_.stack_into_libc("main:2", calls);
    for (int step = 0; step < steps; ++step) {
      maker_.sample("main:1;fill:10", 3 * kMs, now_ += 3 * kMs, tid);
      fault_at(maker_.stack("main:1;fill:10"), 6 * kMs, now_ += 6 * kMs, tid);
      maker_.sample_at(freeing, kMs, now_ += kMs, tid);
    }
  }

  Explanation explained(size_t most_events = kMostEvents) {
    wait("main:99");
    run_ = maker_.finish();
    return explain(run_, model::TimeRange::all(), most_events);
  }

  RunMaker maker_;
  model::Run run_;
  int64_t now_ = 0;
  int64_t free_[2] = {};
  uint64_t links_ = 0;
};

TEST_F(ExplainRules, ABusyGpuHasNoProblemHoweverMuchTheHostDoesMeanwhile) {
  for (int step = 0; step < 200; ++step) {
    submit("main:1", "solve", 2 * kMs);
    shape(4096, 100);
    host("main:2;prepare:20", 1500 * kUs);
  }
  const Explanation explanation = explained();
  EXPECT_TRUE(explanation.findings.empty());
  ASSERT_EQ(explanation.open_questions.size(), 2U);
  EXPECT_EQ(explanation.open_questions[0].flag, "--gpu-counters overview");
}

TEST_F(ExplainRules, StarvingCostsOnlyWhatTheKernelsDoNotHide) {
  for (int step = 0; step < 100; ++step) {
    submit("main:1", "solve", kMs);
    host("main:2;prepare:20", 3 * kMs);
  }
  expect_first(explained(), "gpu_starved", 20, 200);
}

TEST_F(ExplainRules, LaunchBound) {
  for (int step = 0; step < 5000; ++step) {
    submit("main:1;tiny:50>__device_stub__Z4tinyv:14", "tiny", 4 * kUs);
    host("main:1", 15 * kUs);
  }
  expect_first(explained(), "launch_bound", 1, 5000 * (20 - 4 - 1) / 1e3);
}

TEST_F(ExplainRules, LaunchBoundLeavesOutWhatRecordingTakes) {
  launch_with_a_quarter_in_cupti(4 * kUs);
  const Explanation explanation = explained();
  expect_first(explanation, "launch_bound", 1, 5000 * (20 - 5 - 4) / 1e3);
  EXPECT_TRUE(explanation.findings.at(0).evidence.back().starts_with("Recording takes 25%"));
}

TEST_F(ExplainRules, RecordingIsTakenOffALaunchOnlyOnce) {
  launch_with_a_quarter_in_cupti(kUs / 2);
  expect_first(explained(), "launch_bound", 1, 5000 * (20 - 5 - 0.5) / 1e3);
}

TEST_F(ExplainRules, AProgramThatOnlyRecordingMakesLaunchBoundIsNotBlamed) {
  launch_with_a_quarter_in_cupti(14 * kUs);
  EXPECT_EQ(std::ranges::count(explained().findings, "launch_bound", &Finding::kind), 0);
}

TEST_F(ExplainRules, WithoutASyncTheHostWorksBesideTheKernel) {
  for (int step = 0; step < 100; ++step) {
    submit("main:1", "solve", 3 * kMs);
    wait("main:2");
    host("main:3;log:30", kMs);
    host("main:4;plan:40", kMs);
  }
  expect_first(explained(), "needless_sync", 2, 198);
}

TEST_F(ExplainRules, PageableCopiesAreHeldToThePinnedOnesOfTheRun) {
  submit("main:1", "device to host", kMs, 40'000'000);
  for (int step = 0; step < 50; ++step) {
    submit("main:2", "device to host", 4 * kMs, 40'000'000);
    maker_.span_value("pageable", 1);
  }
  expect_first(explained(), "pageable_copies", 2, 150);
}

TEST_F(ExplainRules, PageableCopiesAreOtherwiseHeldToTheLink) {
  reading("gpu_pcie_peak_bytes_per_second", 0, 40e9 / 0.85);
  for (int step = 0; step < 50; ++step) {
    submit("main:2", "device to host", 4 * kMs, 40'000'000);
    maker_.span_value("pageable", 1);
  }
  expect_first(explained(), "pageable_copies", 2, 150);
}

TEST_F(ExplainRules, CopiesThatTakeTurnsWithKernels) {
  for (int step = 0; step < 50; ++step) {
    submit("main:1", "host to device", 3 * kMs, 100'000'000);
    submit("main:2", "solve", 2 * kMs);
  }
  expect_first(explained(), "no_overlap", 1, 100);
}

TEST_F(ExplainRules, CopiesOnTheirOwnQueueAreNoProblem) {
  for (int step = 0; step < 50; ++step) {
    submit("main:1", "host to device", 2 * kMs, 100'000'000, 1);
    submit("main:2", "solve", 3 * kMs);
  }
  EXPECT_TRUE(explained().findings.empty());
}

TEST_F(ExplainRules, ACollectiveThatAnotherQueueWaitsFor) {
  for (int step = 0; step < 50; ++step) {
    free_[0] = free_[1];
    submit("main:1", "solve", 3 * kMs);
    free_[1] = free_[0];
    submit("main:2", "reduce", 2 * kMs, -1, 1);
    maker_.span_value("communication", 1);
  }
  expect_first(explained(), "no_overlap", 2, 100);
}

TEST_F(ExplainRules, LowOccupancyButNotOfATunedLibrary) {
  submit("main:1", "sparse", 100 * kMs);
  shape(4096, 10);
  submit("main:2", "sm90_xmma_gemm", 300 * kMs);
  shape(132, 12);
  const Explanation explanation = explained();
  expect_first(explanation, "low_occupancy", 1, 80);
  EXPECT_EQ(explanation.findings.size(), 1U);
}

TEST_F(ExplainRules, MemoryBoundButNotNearThePeakOfArithmetic) {
  for (const int64_t flops : {int64_t{1'000'000'000}, int64_t{900'000'000'000}}) {
    submit(flops == 1'000'000'000 ? "main:1" : "main:2", flops == 1'000'000'000 ? "scale" : "dense",
           100 * kMs);
    maker_.span_value("dram_read_bytes", 50'000'000'000);
    maker_.span_value("dram_write_bytes", 40'000'000'000);
    maker_.span_value("peak_dram_bytes_per_second", 1'000'000'000'000);
    maker_.span_value("flops_fp32", flops);
    maker_.span_value("peak_flops_fp32", 10'000'000'000'000);
  }
  const Explanation explanation = explained();
  expect_first(explanation, "memory_bound", 1, 50);
  EXPECT_EQ(explanation.findings.size(), 1U);
  EXPECT_TRUE(explanation.open_questions.empty());
}

TEST_F(ExplainRules, AGpuThatIsTooHotForHalfOfTheRun) {
  for (int step = 0; step < 200; ++step) submit("main:1", "solve", 2 * kMs);
  reading("gpu_frequency_hz", 0, 2e9);
  reading("gpu_frequency_hz", 200 * kMs, 1.2e9);
  reading("gpu_thermal_throttled_percent", 200 * kMs, 100);
  expect_first(explained(), "throttling", 1, 80);
}

TEST_F(ExplainRules, AQuotaHoldsAThreadBackOnAnIdleMachine) {
  for (int period = 0; period < 10; ++period) {
    maker_.measure("runnable_time", "ns", period % 2 == 0 ? "main:1" : "main:2;other:1", 70 * kMs);
    maker_.builder.batch().samples.back().ticks = now_ += 70 * kMs;
    host(period % 2 == 0 ? "main:1" : "main:2;other:1", 30 * kMs);
    maker_.counter(format::TrackKind::kHost, "host_cpu_percent", now_, 32);
  }
  expect_first(explained(), "throttling", 1, 700);
}

TEST_F(ExplainRules, ThreadsThatAreBoundToOneOfManyProcessors) {
  maker_.builder.batch().facts = {{"processors", "8"}};
  for (; now_ < 400 * kMs; now_ += 10 * kMs) {
    const uint32_t running = now_ % (20 * kMs) == 0 ? 1 : 2;
    maker_.sample("main:1;solve:10", 10 * kMs, now_ + 10 * kMs, running);
    maker_.measure("runnable_time", "ns", "main:1;solve:10", 10 * kMs, 3 - running);
    maker_.builder.batch().samples.back().ticks = now_ + 10 * kMs;
    maker_.counter(format::TrackKind::kHost, "host_cpu_percent", now_, 105);
  }
  expect_first(explained(), "oversubscription", 10, 200);
}

TEST_F(ExplainRules, ManyWaitsForLongKernelsAreNoLoopOverItems) {
  for (int step = 0; step < 1000; ++step) {
    submit("main:1", "solve", 2 * kMs);
    submit("main:1", "check", 2 * kMs);
    wait("main:1");
  }
  EXPECT_TRUE(explained().findings.empty());
}

TEST_F(ExplainRules, ALoopThatFetchesItemByItemGoesWithItsWaits) {
  for (int step = 0; step < 2000; ++step) {
    submit("main:1;count:10", "pick", 2 * kUs);
    wait("main:1;count:10");
    host("main:1;count:10", 91 * kUs);
  }
  expect_first(explained(), "needless_sync", 10, 190);  // all but the launches
}

TEST_F(ExplainRules, AKernelThatDwarfsTheOthersIsAHotSpotWhateverItsName) {
  for (int step = 0; step < 100; ++step) {
    submit("main:1", "my_naive_gemm", 1900 * kUs);
    submit("main:2", "shift", 100 * kUs);
  }
  expect_first(explained(), "gpu_hot_spot", 1, 190);
}

TEST_F(ExplainRules, ALibrarysMatrixProductIsOnlyNamedInANote) {
  for (int step = 0; step < 100; ++step) {
    submit("main:1", "ampere_sgemm_128x64_nn", 1900 * kUs);
    submit("main:2", "shift", 100 * kUs);
  }
  const Explanation explanation = explained();
  EXPECT_TRUE(explanation.findings.empty());
  EXPECT_NE(explanation.notes.at(0).find("ampere_sgemm"), std::string::npos);
}

TEST_F(ExplainRules, TheAllocatorIsBlamedForFaultsOnMemoryThatItGaveBack) {
  hold_with_faults(1000, 300000);
  refill(100);
  const Explanation explanation = explained();
  expect_first(explanation, "allocator_churn", 2, 700);
  EXPECT_TRUE(explanation.findings.at(0).remedy.ends_with("MALLOC_TRIM_THRESHOLD_=4000000000."));
  EXPECT_EQ(explanation.findings.at(1).kind, "cpu_hot_spot");
  EXPECT_EQ(explanation.findings.at(1).saving, 300 * kMs);  // without the faults
}

TEST_F(ExplainRules, GlibcsSettingsAreNoRemedyForMemoryThatIsUnmappedDirectly) {
  hold_with_faults(1000, 300000);
  refill(100, "munmap");
  const Explanation explanation = explained();
  expect_first(explanation, "allocator_churn", 2, 700);
  EXPECT_TRUE(explanation.findings.at(0).remedy.starts_with("Map or allocate it once"));
}

TEST_F(ExplainRules, FewFaultsThatTakeLongAreOnHugePages) {
  hold_with_faults(10000, 200);
  refill(100);
  expect_first(explained(), "allocator_churn", 2, 100 + 600 - 600.0 / 12);
}

TEST_F(ExplainRules, MemoryThatIsFaultedInOnceIsNoChurn) {
  hold_with_faults(300000, 300000);
  refill(100, "munmap");
  const Explanation explanation = explained();
  expect_first(explanation, "cpu_hot_spot", 10, 900);
  EXPECT_EQ(explanation.findings.at(0).evidence.back(), "Page faults have 600 ms (60%).");
}

TEST_F(ExplainRules, OneSlowFreeIsNoChurn) {
  for (int step = 0; step < 80; ++step) host("main:1;solve:10", 10 * kMs);
  maker_.sample_at(maker_.stack_into_libc("main:2", "free;munmap"), 200 * kMs, now_ += 200 * kMs);
  const Explanation explanation = explained();
  expect_first(explanation, "cpu_hot_spot", 10, 800);
  EXPECT_EQ(explanation.findings.size(), 1);
}

TEST_F(ExplainRules, OneMappingThatIsFilledAtOnceIsNoChurn) {
  const format::StackId mapping = maker_.stack_into_libc("main:2", "mmap");
  for (int step = 0; step < 80; ++step) maker_.sample_at(mapping, 10 * kMs, now_ += 10 * kMs);
  for (int step = 0; step < 20; ++step) host("main:1;solve:10", 10 * kMs);
  const Explanation explanation = explained();
  expect_first(explanation, "cpu_hot_spot", 2, 800);
  EXPECT_TRUE(explanation.findings.at(0).remedy.ends_with("madvise(MADV_HUGEPAGE)."));
}

TEST_F(ExplainRules, MemoryThatIsKeptMustStillBeFaultedIn) {
  const format::StackId allocating = maker_.stack_into_libc("main:2", "malloc");
  for (int step = 0; step < 100; ++step) {
    maker_.sample_at(allocating, 3 * kMs, now_ += 3 * kMs);
    fault_at(allocating, 6 * kMs, now_ += 6 * kMs, 1);
    host("main:1;link:10", kMs);
  }
  const Explanation explanation = explained();
  expect_first(explanation, "allocator_churn", 2, 300);
  EXPECT_EQ(explanation.findings.at(0).title, "main keeps allocating memory");
}

TEST_F(ExplainRules, PagesThatAreGivenBackByAdviceAreChurnToo) {
  hold_with_faults(1000, 300000);
  refill(100, "madvise");
  expect_first(explained(), "allocator_churn", 2, 700);
}

TEST_F(ExplainRules, ChurnBesideMuchLiveDataSaysWhatItLeavesOut) {
  hold_with_faults(100000, 300000);
  refill(100);
  for (int step = 0; step < 20; ++step) {
    maker_.sample_at(maker_.stack_into_libc("main:2", "free;munmap"), 5 * kMs, now_ += 5 * kMs);
    host("main:1;fill:10", kMs);
  }
  const Explanation explanation = explained();
  const auto churn = std::ranges::find(explanation.findings, "allocator_churn", &Finding::kind);
  ASSERT_NE(churn, explanation.findings.end());
  EXPECT_NE(churn->evidence.at(1).find("page faults have 600 ms"), std::string::npos);
}

TEST_F(ExplainRules, AnAllocatorThatGivesNothingBackIsNotBlamedForFaults) {
  hold_with_faults(1000, 300000);
  refill(100, "free");
  expect_first(explained(), "cpu_hot_spot", 10, 900);
}

TEST_F(ExplainRules, FaultsThatNobodyWaitsForAreNoFinding) {
  hold_with_faults(1000, 300000);
  refill(80, "free;munmap", 2);
  now_ = 0;
  for (int step = 0; step < 100; ++step) host("main:3;solve:30", 10 * kMs);
  const Explanation explanation = explained();
  expect_first(explanation, "cpu_hot_spot", 30, 200);
  EXPECT_EQ(explanation.findings.size(), 1);
}

TEST_F(ExplainRules, APartOfTheRunHasOnlyItsOwnFaults) {
  hold_with_faults(1000, 300000);
  refill(40);
  for (int step = 0; step < 60; ++step) host("main:3;solve:30", 10 * kMs);
  run_ = maker_.finish();
  expect_first(explain(run_, {0, 400 * kMs}), "allocator_churn", 2, 280);
  const Explanation later = explain(run_, {400 * kMs, kSecond});
  expect_first(later, "cpu_hot_spot", 30, 600);
  EXPECT_EQ(later.findings.size(), 1);
}

TEST_F(ExplainRules, WithoutCountersItSaysThatFaultsAreLeftOut) {
  refill(100);
  maker_.sample_at(maker_.stack_into_libc("main:2", "free;munmap"), 200 * kMs, now_ += 200 * kMs);
  const Explanation explanation = explained();
  expect_first(explanation, "allocator_churn", 2, 300);
  EXPECT_TRUE(explanation.findings.at(0).evidence.at(1).ends_with("with counters on."));
}

TEST_F(ExplainRules, AConversionIsBlamedOnItsCaller) {
  for (int step = 0; step < 100; ++step) {
    host("main:1;score:10;_aligned_contig_cast_float_to_double:900", 6 * kMs);
    host("main:1;score:10", 4 * kMs);
  }
  const Explanation explanation = explained();
  expect_first(explanation, "conversions", 10, 600);
  EXPECT_EQ(explanation.findings.size(), 1);
}

TEST_F(ExplainRules, AFunctionOfFinanceIsNoBarrier) {
  for (int step = 0; step < 100; ++step) host("main:1;price_barrier_option:10", kMs);
  const Explanation explanation = explained();
  expect_first(explanation, "cpu_hot_spot", 10, 100);
  EXPECT_TRUE(explanation.notes.empty());
}

TEST_F(ExplainRules, ARuntimeIsNotBlamedForCodeThatItCompiled) {
  for (int step = 0; step < 100; ++step) host("main;call_helper;[jit]", kMs);
  const Explanation explanation = explained();
  expect_first(explanation, "cpu_hot_spot", 0, 100);
  EXPECT_EQ(explanation.findings.at(0).function, "[jit]");
}

TEST_F(ExplainRules, ALargeRunIsExplainedByAStretchFromItsMiddle) {
  for (int step = 0; step < 1000; ++step) {
    host("main:1;solve:10", kMs);
    if (step % 10 == 9) maker_.flush();
  }
  const Explanation explanation = explained(200);
  EXPECT_TRUE(explanation.is_excerpt);
  EXPECT_GT(explanation.extent.start, 390 * kMs);
  EXPECT_LT(explanation.extent.end, 610 * kMs);
  expect_first(explanation, "cpu_hot_spot", 10, static_cast<double>(explanation.extent.length()) / kMs);
}

}  // namespace
}  // namespace wavelens::analysis::explain
