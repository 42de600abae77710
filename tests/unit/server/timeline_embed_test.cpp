#include <gtest/gtest.h>

#include "analysis/timeline/build.hpp"
#include "binary/cache.hpp"
#include "made_run.hpp"
#include "server/timeline/embed.hpp"

namespace wavelens::server {
namespace {

namespace timeline = analysis::timeline;

TEST(TimelineEmbedding, KeepsToItsBudgetAndSaysWhatItThinned) {
  RunMaker maker;
  maker.process(10, "app");
  for (int i = 1; i <= 3000; ++i) {
    maker.launch(i, "main", 1000 * i);
    maker.gpu_work(i, "kernel" + std::to_string(i % 100), i % 900, 1000 * i + 50);
    maker.sample("main;f" + std::to_string(i), 1000, 1000 * i);
  }
  Snapshot snapshot;
  snapshot.run = maker.finish();
  const Fd file = binary::memory_file();
  const Fd spilled = binary::memory_file();
  IndexFile index(file.get());
  IndexFile spill(spilled.get());
  timeline::Contents contents = timeline::build_timeline(snapshot.run, index, spill);
  snapshot.timeline = {std::move(contents), Mapping(file.get())};

  constexpr size_t kBudget = 300'000;
  Embedding tight(snapshot);
  embed_timeline(snapshot, tight, kBudget);
  EXPECT_NEAR(static_cast<double>(tight.bytes()), kBudget, kBudget / 20.0);
  std::string notes;
  for (const std::string& note : tight.notes()) notes += note + "\n";
  for (const char* part : {"The timeline merges", "Arrows are left out", "of 101 names of spans",
                           "of 3,000 sampled call paths", "of 6,000 spans"})
    EXPECT_NE(notes.find(part), std::string::npos) << part << " is not in:\n" << notes;

  Embedding roomy(snapshot);
  embed_timeline(snapshot, roomy, 100 * kBudget);
  ASSERT_EQ(roomy.notes().size(), 1);
  EXPECT_TRUE(roomy.notes()[0].starts_with("Dense mode has 2 of 2 stack depths"));
}

}  // namespace
}  // namespace wavelens::server
