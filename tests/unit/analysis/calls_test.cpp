#include <gtest/gtest.h>

#include <random>

#include "analysis/calls/function_calls.hpp"
#include "analysis/calls/traced.hpp"
#include "made_run.hpp"
#include "model/run_archive.hpp"
#include "sheet_test.hpp"

namespace wavelens::analysis {
namespace {

class Calls : public SheetTest {
 protected:
  model::Run make_run() override { return maker_.finish(); }

  void call(const std::string& name, uint64_t start, uint64_t end, uint32_t tid = 1) {
    maker_.span("function", name, start, static_cast<int64_t>(end - start), name, tid);
  }

  // `frame` is as RunMaker::stack takes it.
  void choose(const std::string& name, const std::string& frame, std::string_view skip_reason = "") {
    format::BatchBuilder& builder = maker_.builder;
    const uint32_t location = maker_.location(frame);
    builder.batch().traced_functions.push_back({builder.string("/no/such/app"), builder.string(name),
                                                builder.batch().locations[location].address, 1,
                                                builder.string(skip_reason)});
  }

  // "name calls self total" for each.
  std::string times(const Filter& filter = {}) {
    std::set<std::string> lines;
    for (const FunctionCalls& function : function_calls(Selection(run(), filter))) {
      lines.insert(std::string(run().strings[function.name]) + " " + std::to_string(function.calls()) + " " +
                   std::to_string(function.self) + " " + std::to_string(function.total) + ";");
    }
    return std::accumulate(lines.begin(), lines.end(), std::string());
  }

  void add_recursion() {
    maker_.process(10, "app");
    call("leaf", 30, 40);
    call("walk", 20, 50);
    maker_.flush();
    call("walk", 0, 45, 2);
    call("leaf", 50, 55);
    call("walk", 10, 60);
    call("main", 0, 100);
  }

  RunMaker maker_;
};

TEST_F(Calls, ARecursionCountsOnceOnEachThread) {
  add_recursion();
  EXPECT_EQ(times(), "leaf 2 15 15;main 1 50 100;walk 3 80 95;");
  EXPECT_EQ(times({.threads = {"2"}}), "walk 1 45 45;");
  EXPECT_EQ(times({.names = {"walk"}}), "walk 3 80 95;");
  EXPECT_TRUE(rows({"calls"}).starts_with("3,0,80,55.17,95,41,30,45,50,50,50,walk,app,")) << rows({"calls"});
  EXPECT_TRUE(rows({.view = "calls", .order = Order::kByInclusive}).starts_with("1,0,50,"));
}

TEST_F(Calls, TimesAreCutToTheSelection) {
  add_recursion();
  EXPECT_EQ(times({.threads = {"1"}, .time = {25, 52}}), "leaf 2 13 13;main 0 0 28;walk 0 15 28;");
}

TEST_F(Calls, UntimedCallsAreCountedAndHaveNoTime) {
  maker_.process(10, "app");
  maker_.span("function", "hot", 0, 10, "hot:1>inlined:9");
  maker_.measure("untimed_calls", "count", "hot:1>inlined:9", 99);
  maker_.measure("untimed_calls", "count", "tiny:2", 500);
  EXPECT_EQ(
      rows({.view = "calls", .order = Order::kByCalls}),
      "500,500,,,,,,,,,,tiny,app,/src/app.c,2\n100,99,10,100.0,10,10,10,10,10,10,10,hot,app,/src/app.c,1\n");
  EXPECT_MENTIONS(text({views::kSummary}), "600 traced, 599 of them only counted; see --view calls");
  EXPECT_EQ(field({.view = views::kSummary, .filter = {.names = {"hot"}}}, "calls"), "100");
}

TEST_F(Calls, TheirOrderDoesNotMatter) {
  maker_.process(10, "app");
  call("main", 0, 100);
  call("leaf", 30, 40);
  call("walk", 10, 60);
  maker_.flush();
  call("leaf", 50, 55);
  call("leaf", 10, 10);
  call("walk", 20, 50);
  EXPECT_EQ(times(), "leaf 3 15 15;main 1 50 100;walk 2 35 50;");
}

TEST_F(Calls, ThoseThatCrossShareTheirTime) {
  maker_.process(10, "app");
  call("first", 10, 50);
  call("second", 40, 70);
  call("main", 0, 100);
  EXPECT_EQ(times(), "first 1 30 30;main 1 40 100;second 1 30 30;");
}

TEST_F(Calls, CoverageTellsNamesakesApartAndCountsRanksOnce) {
  for (int rank = 0; rank < 2; ++rank) {
    choose("init", "init:1");
    choose("init", "init:2");
    choose("counted", "counted:3");
    choose("short", "short:4", "it is too small");
    maker_.flush();
  }
  maker_.process(10, "app");
  maker_.span("function", "init", 0, 10, "init:2");
  maker_.measure("untimed_calls", "count", "counted:3", 7, 2);
  EXPECT_EQ(calls_of_traced(Selection(run(), {})), (std::vector<int64_t>{0, 1, 7, kNotTraced}));
  EXPECT_EQ(rows({"coverage"}), "4,2,66.67,1,1,app,/no/such/app\n");
  EXPECT_EQ(rows({"coverage"}, "reasons"), "1,app,it is too small\n");
  EXPECT_EQ(rows({.view = "coverage", .filter = {.threads = {"1"}}}, "never_called_functions"),
            "1,counted,app,4098\n1,init,app,4096\n");
  EXPECT_EQ(field({.view = "coverage", .filter = {.names = {"short"}}}, "chosen"), "1");
}

TEST_F(Calls, DigestsKeepTheChosenFunctions) {
  const auto digest_of = [&](const std::string& own_function) {
    choose(own_function, own_function);
    choose("shared", "shared");
    call("shared", 0, 1);
    model::RunBuilder builder;
    builder.begin_stream();
    builder.add(maker_.builder.take());
    return model::unpack_digest(model::pack_digest(builder.take()));
  };
  model::RunBuilder builder;
  builder.absorb(digest_of("one"));
  builder.absorb(digest_of("other"));
  const model::Run& joined = builder.digest().run;
  std::string names;
  for (const format::TracedFunction& row : joined.traced_functions)
    names += std::string(joined.strings[row.name]) + ";";
  EXPECT_EQ(names, "one;shared;other;");
  EXPECT_EQ(joined.call_count, 2);
}

TEST(Durations, AreExactWhileFewAndThenWithinTheStatedError) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a test must repeat
  for (const int count : {1, 2, 1000, 1001, 50'000}) {
    std::vector<int64_t> all;
    Durations durations;
    for (int i = 0; i < count; ++i) durations.add(all.emplace_back(random() >> (1 + random() % 63)));
    std::sort(all.begin(), all.end());
    for (const int percent : {1, 50, 90, 99}) {
      const int64_t exact = all[(count * percent + 99) / 100 - 1];
      EXPECT_LE(std::abs(durations.percentile(percent) - exact), count <= 1000 ? 0 : exact / 128) << count;
    }
  }
}

}  // namespace
}  // namespace wavelens::analysis
