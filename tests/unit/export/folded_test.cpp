#include "export/folded.hpp"

#include <gtest/gtest.h>

#include "made_run.hpp"

namespace wavelens::exporters {
namespace {

std::string folded(RunMaker& maker, std::string_view metric = "cpu_time",
                   const analysis::Filter& filter = {}) {
  const model::Run run = maker.finish();
  std::string text;
  write_folded(run, analysis::make_profile({run, filter}, analysis::find_metric(run, metric)),
               [&](std::string_view piece) { text += piece; });
  return text;
}

TEST(Folded, MergesEqualPathsAcrossLinesThreadsAndProcesses) {
  RunMaker maker;
  maker.process(10, "app");
  maker.sample("main:1;solve:5>dot:9", 3);
  maker.sample("main:2;solve:6;dot:9", 4, 0, 2);
  maker.sample("main:2", 1);
  maker.process(11, "app");
  maker.sample("main:1;solve:5>dot:9", 10);
  maker.sample("[incomplete stack];f;f", 2);
  maker.sample("", 6);
  EXPECT_EQ(folded(maker), "[no stack] 6\nmain 1\nmain;solve;dot 17\n[incomplete stack];f;f 2\n");
}

TEST(Folded, NamesCannotBreakTheFormat) {
  RunMaker maker;
  maker.process(10, "app");
  uint64_t address = 1;
  for (const char* name : {"a;b", "a:b", "two\nlines \x1b\xff"}) {
    maker.names.frames.push_back({address, maker.name(name)});
    maker.sample_at(maker.builder.node(0, maker.code_at(address++)), 5);
  }
  EXPECT_EQ(folded(maker), "a:b 10\ntwo\\x0alines \\x1b\\xff 5\n");
}

TEST(Folded, GpuTimeEndsInTheKernel) {
  RunMaker maker;
  maker.process(10, "app");
  maker.launch(1, "main;step");
  maker.gpu_work(1, "_Z5saxpyPf", 70);
  maker.gpu_work(1, "host to device", 20, 0, 4096);
  maker.gpu_work(2, "orphan", 5);
  EXPECT_EQ(folded(maker, "gpu_time"),
            "[no stack];orphan 5\nmain;step;saxpy(float*) 70\nmain;step;host to device 20\n");
}

TEST(Folded, HonoursTheFilter) {
  RunMaker maker;
  maker.process(10, "app");
  maker.sample("main;a", 1, 100);
  maker.sample("main;b", 2, 200);
  EXPECT_EQ(folded(maker, "cpu_time", {.time = {150, 250}}), "main;b 2\n");
}

}  // namespace
}  // namespace wavelens::exporters
