#include <gtest/gtest.h>

#include <random>

#include "analysis/explain/graph.hpp"

namespace wavelens::analysis::explain {
namespace {

Change without(TrackId track, Interval time, double share = 1) {
  Change change;
  change.cut(track, time, share);
  return change;
}

// Track 0 works until 100, waits for track 1 until 700, and works on until 1000. Track 2 is done at 400.
Graph fork_and_join() {
  Graph graph(3, {0, 1000});
  graph.add({{1, 699}, {0, 700}, 100});
  graph.add({{2, 400}, {0, 700}, 700});
  graph.add_ending({0, 1000});
  graph.finish();
  return graph;
}

TEST(ExplainGraph, ThePathLeavesAWaitForItsCause) {
  const Graph graph = fork_and_join();
  const std::vector<Graph::Stretch> path = graph.critical_path();
  ASSERT_EQ(path.size(), 2U);
  EXPECT_EQ(std::tuple(path[0].track, path[0].start, path[0].end), std::tuple(1U, 0, 699));
  EXPECT_EQ(std::tuple(path[1].track, path[1].start, path[1].end), std::tuple(0U, 699, 1000));
}

TEST(ExplainGraph, OnlyTimeOnThePathCanBeSaved) {
  const Graph graph = fork_and_join();
  EXPECT_EQ(graph.replay(without(0, {0, 700})), 1000);
  EXPECT_EQ(graph.replay(without(2, {0, 400})), 1000);
  EXPECT_EQ(graph.replay(without(0, {700, 1000}, 0.5)), 850);
  EXPECT_EQ(graph.replay(without(1, {0, 200})), 800);
}

TEST(ExplainGraph, ASavingEndsWhereAnotherPathTakesOver) {
  const Graph graph = fork_and_join();
  EXPECT_EQ(graph.replay(without(1, {0, 699})), 700);
  EXPECT_EQ(graph.replay(without(2, {0, 400}, -1)), 1100);
  EXPECT_EQ(graph.replay({.lifts = [](const Edge&) { return true; }}), 400);
}

// Waits overlap, causes fall within waits or after their effects, and all may lie outside the window.
TEST(ExplainGraph, AnyGraphReplaysToItsOwnLengthAndHasAWholePath) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same graphs each time
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  for (int round = 0; round < 300; ++round) {
    Graph graph(4, {10, 110});
    for (uint32_t edges = below(30); edges > 0; --edges) {
      const int64_t ts = below(120);
      graph.add({{below(4), ts + 2 - below(10)}, {below(4), ts}, ts - int64_t{below(2)} * below(20)});
    }
    graph.add_ending({below(4), 110});
    graph.finish();
    ASSERT_EQ(graph.replay({}), 110) << round;
    int64_t ts = 10;
    for (const Graph::Stretch& stretch : graph.critical_path())
      ASSERT_EQ(stretch.start, std::exchange(ts, stretch.end));
    ASSERT_EQ(ts, 110);
    ASSERT_LE(graph.replay(without(below(4), {below(60), 60 + below(60)})), 110) << round;
  }
}

}  // namespace
}  // namespace wavelens::analysis::explain
