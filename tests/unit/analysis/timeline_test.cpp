#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <random>

#include "analysis/timeline/build.hpp"
#include "analysis/timeline/frames.hpp"
#include "analysis/timeline/search.hpp"
#include "analysis/timeline/spans.hpp"
#include "analysis/timeline/statistics.hpp"
#include "analysis/timeline/tiles.hpp"
#include "analysis/timeline/weightiest.hpp"
#include "binary/cache.hpp"
#include "made_run.hpp"
#include "model/run_archive.hpp"

namespace wavelens::analysis::timeline {
namespace {

class TimelineTest : public testing::Test {
 protected:
  TimelineTest() { maker_.process(10, "app"); }

  void index() {
    run_ = maker_.finish();
    timeline_ = {write(file_, kMostHeldItems), Mapping(file_.get())};
    for (size_t i = 0; i < run_.segments.infos().size(); ++i) {
      const auto segment = run_.segments.load(i);
      spans_.insert(spans_.end(), segment->spans.begin(), segment->spans.end());
    }
  }

  Contents write(const Fd& to, size_t most_held) const {
    const Fd spilled = binary::memory_file();
    IndexFile file(to.get());
    IndexFile spill(spilled.get());
    return build_timeline(run_, file, spill, most_held);
  }

  const Lane& lane(std::string_view name) const {
    const auto is_named = [&](const Lane& one) { return one.name == name; };
    const std::vector<Lane>& lanes = timeline_.lanes;
    return lanes.at(std::find_if(lanes.begin(), lanes.end(), is_named) - lanes.begin());
  }

  std::string leaf(model::StackId stack) const {
    return std::string(run_.function_of(run_.paths.nodes[stack].frame));
  }

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  void sample(const char* metric, const char* path, int64_t ts, int64_t value) {
    maker_.measure(metric, "ns", path, value);
    maker_.builder.batch().samples.back().ticks = ts;
  }

  // In no order, of all lengths, and in several batches.
  void add_ranges(int count) {
    for (int i = 0; i < count; ++i) {
      maker_.span("range", "name" + std::to_string(i % 7), below(1 << 20), below(int64_t{2} << below(12)));
      if (i % 500 == 0) maker_.flush();
    }
  }

  // Some at every level, the first and last among them.
  std::vector<TileAddress> addresses() const {
    std::vector<TileAddress> all;
    for (int level = 0; level <= coarsest_level(timeline_); ++level) {
      for (int part = 0; part <= 5; ++part)
        all.push_back(TileAddress::at(level, timeline_.times.end / 5 * part));
    }
    return all;
  }

  std::string described(const std::vector<Column>& columns) const {
    std::string text;
    for (const Column& column : columns)
      text += leaf(column.stack) + " " + std::to_string(column.times.start) + "-" +
              std::to_string(column.times.end) + ";";
    return text;
  }

  RunMaker maker_;
  model::Run run_;
  Fd file_ = binary::memory_file();
  Timeline timeline_;
  std::vector<model::Span> spans_{1};  // by id
  std::minstd_rand random_;
};

bool overlaps(const model::Span& span, Interval times) {
  return span.ts < times.end && std::max(span.ts + span.duration, span.ts + 1) > times.start;
}

TEST_F(TimelineTest, BoxesAccountForEverySpanAtEveryLevel) {
  add_ranges(6000);
  index();
  std::map<std::pair<uint32_t, int64_t>, model::Span> placed;  // by row and start
  for (model::SpanId id = 1; id < std::ssize(spans_); ++id)
    placed[{span_details(run_, timeline_, id).place.row, spans_[id].ts}] = spans_[id];
  ASSERT_EQ(placed.size(), 6000);
  std::set<bool> exactness;
  for (const TileAddress address : addresses()) {
    const Tile<Box> tile = spans_tile(timeline_, lane("ranges"), address);
    const auto is_in_tile = [&](const auto& entry) { return overlaps(entry.second, address.times()); };
    auto unseen = std::count_if(placed.begin(), placed.end(), is_in_tile);
    bool has_merged = false;
    for (const Box& box : tile.parts) {
      const auto first = placed.find({box.row, box.spans.ts});
      const auto last = placed.upper_bound({box.row, box.spans.last_ts});
      int64_t longest = 0;
      for (auto member = first; member != last; ++member)
        longest = std::max(longest, member->second.duration);
      ASSERT_EQ(box.count, std::distance(first, last));
      ASSERT_EQ(box.spans.end, times_of(std::prev(last)->second).end);
      ASSERT_EQ(spans_[box.spans.longest.id()].duration, longest);
      ASSERT_TRUE(box.count == 1 || longest < address.bucket_ns());
      unseen -= std::count_if(first, last, is_in_tile);
      has_merged |= box.count > 1;
    }
    EXPECT_EQ(unseen, 0);
    EXPECT_EQ(tile.is_exact, !has_merged);
    exactness.insert(tile.is_exact);
  }
  EXPECT_EQ(exactness.size(), 2);
}

TEST_F(TimelineTest, SpillingChangesNoByte) {
  add_ranges(5000);
  for (int i = 1; i < 3000; ++i) {
    maker_.sample(i % 3 == 0 ? "a" : "b", 100, below(1 << 20), 1 + i % 2);
    maker_.counter(format::TrackKind::kProcess, "level", i / 3, i);
    maker_.launch(i, "main", below(1 << 20));
    maker_.gpu_work(i, "kernel", 5, below(1 << 20));
  }
  index();
  for (const size_t most_held : {40, 9000}) {
    const Fd other = binary::memory_file();
    write(other, most_held);
    EXPECT_TRUE(Mapping(other.get()).bytes() == Mapping(file_.get()).bytes()) << most_held;
  }
}

TEST_F(TimelineTest, InnerSpansLieBelowOuterOnes) {
  maker_.span("region", "inner", 10, 5);
  maker_.span("mark", "mark", 12, 0);
  maker_.span("region", "twin", 10, 20);
  maker_.span("region", "outer", 10, 20);
  maker_.span("region", "next", 30, 1);
  maker_.span("handoff", "unseen", 11, 0);
  maker_.span("novel", "own lane", 11, 1);
  index();
  std::string rows;
  for (const Box& box : spans_tile(timeline_, lane("regions"), {0, 0}).parts)
    rows +=
        std::to_string(box.row) + std::string(run_.strings[timeline_.kind_of(box.spans.longest).name]) + " ";
  EXPECT_EQ(rows, "0outer 0next 1twin 2inner 3mark ");
  EXPECT_EQ(timeline_.lanes.size(), 2);
  EXPECT_EQ(lane("novel").count, 1);
  for (const model::SpanId id : {0, 6, 8}) EXPECT_THROW(span_details(run_, timeline_, id), Error);
}

TEST_F(TimelineTest, TheLastRowTakesAllThatOverlapInOneBox) {
  for (int i = 0; i < 5000; ++i) maker_.span("range", "open", i, 1 << 20);
  index();
  const Tile<Box> tile = spans_tile(timeline_, lane("ranges"), TileAddress::at(0, 10'000));
  ASSERT_EQ(tile.parts.size(), kMostRows);
  EXPECT_EQ(tile.parts.back().count, 5000 - (kMostRows - 1));
  EXPECT_FALSE(tile.is_exact);
}

TEST_F(TimelineTest, OtherStatesLieAroundRunningAndSmallGapsClose) {
  sample("cpu_time", "a", 100, 100);
  sample("cpu_time", "a", 210, 100);
  sample("cpu_time", "b", 330, 100);
  sample("cpu_time", "c", 800, 100);
  sample("wait_time", "wait", 1000, 700);
  sample("runnable_time", "queue", 1000, 50);
  index();
  const auto tile = [&](TileAddress address) {
    return stacks_tile(run_, timeline_, lane("call stacks"), address);
  };
  EXPECT_EQ(described(tile({1, 0}).parts),
            "a 0-210;b 210-330;wait 330-700;c 700-800;wait 800-950;queue 950-1000;");
  EXPECT_EQ(described(tile({0, 0}).parts), "a 0-210;b 210-330;wait 330-700;");
  EXPECT_TRUE(tile({1, 0}).is_exact);
  EXPECT_EQ(lane("call stacks").busy, 400);
}

TEST_F(TimelineTest, TimeThatIsStampedLateFillsTheGapsBeforeIt) {
  sample("cpu_time", "a", 100, 100);
  sample("cpu_time", "b", 500, 100);
  sample("runnable_time", "queue", 900, 400);
  sample("runnable_time", "late", 901, 201);
  sample("wait_time", "wait", 1000, 49);
  sample("runnable_time", "last", 1000, 150);
  index();
  EXPECT_EQ(
      described(stacks_tile(run_, timeline_, lane("call stacks"), {1, 0}).parts),
      "a 0-100;last 100-200;late 200-400;b 400-500;queue 500-900;late 900-901;last 901-951;wait 951-1000;");
}

TEST_F(TimelineTest, TimeThatIsStampedEarlyGoesAfterAndNotBeforeTheThreadBegan) {
  sample("runnable_time", "first", 200, 100);
  sample("runnable_time", "early", 300, 300);
  sample("cpu_time", "a", 500, 50);
  sample("wait_time", "wait", 900, 400);
  maker_.span("mark", "end", 1000, 0);
  index();
  EXPECT_EQ(described(stacks_tile(run_, timeline_, lane("call stacks"), {1, 0}).parts),
            "first 100-200;early 200-450;a 450-500;wait 500-900;early 900-950;");
}

TEST_F(TimelineTest, AFrameReachesAsFarAsItsSamplesInAnyState) {
  constexpr int64_t kCount = 30'000;
  for (int64_t i = 0; i < kCount; ++i) {
    const bool is_other = i == 0 || i == 777 || i == 20'001;
    const char* path = i % 2 == 0 ? "main:1;solve:1;a" : "main:2;solve:2;b";
    sample(i % 3 == 0 ? "wait_time" : "cpu_time", is_other ? "main:3;other;a" : path, 10 * i + 10, 10);
  }
  index();
  const auto extent = [&](Interval seen, uint32_t depth) {
    const model::StackId stack = stacks_tile(run_, timeline_, lane("call stacks"), {0, 10}).parts.at(0).stack;
    const Interval found = frame_extent(run_, timeline_, lane("call stacks"), {seen, stack, depth});
    return std::pair(found.start, found.end);
  };
  EXPECT_EQ(extent({50'005, 50'100}, 0), std::pair(0L, 10 * kCount));
  EXPECT_EQ(extent({50'005, 50'100}, 1), std::pair(7780L, 200'010L));
  EXPECT_EQ(extent({7775, 8000}, 1), std::pair(7780L, 200'010L));
  EXPECT_EQ(extent({50'002, 50'005}, 2), std::pair(50'000L, 50'010L));
  EXPECT_EQ(extent({7772, 7775}, 1), std::pair(7772L, 7775L));
}

TEST_F(TimelineTest, SearchKeepsToASelectionOrToOneFunctionOrName) {
  maker_.span("range", "gemm twice", 5, 1);
  maker_.span("range", "gemm", 50, 1);
  maker_.launch(1, "main", 10, 1);
  maker_.launch(2, "main", 20, 2);
  maker_.gpu_work(1, "gemm", 5, 30);
  maker_.gpu_work(2, "gemm", 5, 40);
  sample("cpu_time", "gemm_host", 1000, 900);
  index();
  const auto start = [&](std::optional<model::FunctionId> exactly, const Filter& filter) {
    const auto match = find_match(run_, timeline_, {"gemm", -1, 0, false, exactly, filter});
    return match ? match->times.start : -1;
  };
  const model::FunctionId kernel = run_.paths.frames[run_.gpu_frames.begin()->second].function;
  EXPECT_EQ(start({}, {}), 5);
  EXPECT_EQ(start(0, {}), 30);
  EXPECT_EQ(start(0, {.time = {41, 60}}), 50);
  EXPECT_EQ(start(kernel, {.time = {41, 2000}}), -1);
  EXPECT_EQ(start(kernel, {.tracks = {spans_[4].track}}), 40);
  EXPECT_EQ(start({}, {.time = {500, 600}}), 100);
}

TEST_F(TimelineTest, CoarseColumnsGoByTimeAndNotByTheLongestSample) {
  constexpr int64_t kPart = 1 << 20;
  const char* const even[] = {"x", "y", "z"};
  for (int64_t ts = 256, i = 0; ts < 3 * kPart; ts += 256, ++i) {
    if (ts < kPart) {
      for (int64_t step = 0; step < 12; ++step)
        sample("cpu_time", step % 4 == 3 ? "minor" : "major", ts - 240 + 16 * step, 16);
      sample("cpu_time", "long", ts, 64);
    } else if (ts < 2 * kPart) {
      sample("cpu_time", "brief", ts - 200, 56);
      sample("wait_time", "wait", ts, 200);
    } else {
      sample("cpu_time", even[i % 3], ts, 256);
    }
  }
  index();
  const auto leaves = [&](int64_t part) {
    std::map<std::string, size_t> counts;
    for (const Column& column : even_columns(run_, timeline_, lane("call stacks"), {11, part}))
      ++counts[leaf(column.stack)];
    return counts;
  };
  EXPECT_GT(leaves(0)["major"], kTileColumns * 3 / 4);
  EXPECT_EQ(leaves(1)["wait"], kTileColumns);
  for (const char* name : even) EXPECT_GT(leaves(2)[name], kTileColumns / 5);
  const Tile<Column> waiting = stacks_tile(run_, timeline_, lane("call stacks"), {11, 1});
  EXPECT_FALSE(waiting.is_exact);
  EXPECT_EQ(waiting.parts.size(), 1);
}

TEST_F(TimelineTest, CountersKeepTheirExtremesAtEveryLevel) {
  std::map<int64_t, double> readings{{0, 0}};
  while (readings.size() < 5000) readings[below(1 << 17)] = static_cast<double>(below(100'000));
  for (const auto& [ts, value] : readings) maker_.counter(format::TrackKind::kProcess, "level", ts, value);
  index();
  for (const TileAddress address : addresses()) {
    const Tile<CounterBlock> tile = counter_tile(timeline_, lane("level"), address);
    ASSERT_LE(tile.parts.at(0).ts, address.times().start);
    ASSERT_GE(tile.parts.back().end, std::min(address.times().end, timeline_.times.end));
    ASSERT_LE(tile.parts.size(), 513);
    auto next = readings.find(tile.parts[0].ts);
    size_t count = 0;
    for (const CounterBlock& point : tile.parts) {
      const bool is_final =
          &point == &tile.parts.back() && point.end == timeline_.times.end && point.end < address.times().end;
      const int64_t until = point.end + is_final;
      ASSERT_EQ(point.ts, next->first);
      std::vector<double> values;
      for (; next != readings.end() && next->first < until; ++next, ++count) values.push_back(next->second);
      ASSERT_EQ(point.min, *std::min_element(values.begin(), values.end()));
      ASSERT_EQ(point.max, *std::max_element(values.begin(), values.end()));
      ASSERT_EQ(point.last, values.back());
    }
    EXPECT_EQ(tile.is_exact, count == tile.parts.size());
  }
}

TEST_F(TimelineTest, TotalsBecomeRatesWithoutWhatIsNotFinite) {
  for (const auto& [ts, value] : {std::pair{0, 10.0}, {100, NAN}, {200, 12}, {300, 17}})
    maker_.counter(format::TrackKind::kProcess, "disk_read_bytes_total", ts, value);
  index();
  const Lane& rate = lane("disk_read_bytes_total");
  EXPECT_EQ(rate.unit, "bytes/s");
  const Tile<CounterBlock> tile = counter_tile(timeline_, rate, {0, 0});
  ASSERT_EQ(tile.parts.size(), 2);
  EXPECT_EQ(std::tuple(tile.parts[0].ts, tile.parts[0].last, tile.parts[1].ts, tile.parts[1].end),
            std::tuple(0, 1e7, 200, 300));
  EXPECT_EQ(std::pair(rate.min, rate.max), std::pair(1e7, 5e7));
}

TEST_F(TimelineTest, ArrowsJoinLaunchesToWorkInOtherBatches) {
  constexpr int64_t kCount = kMostArrows + 1;
  for (int64_t i = 1; i <= kCount; ++i) maker_.launch(i, "main", 10 * i);
  maker_.flush();
  for (int64_t i = 1; i <= kCount; ++i) maker_.gpu_work(i, "kernel", 4, 10 * i + 5);
  index();
  EXPECT_FALSE(arrows_in(timeline_, {0, 10 * kCount + 6}));
  const std::vector<Arrow> arrows = arrows_in(timeline_, {16, 10 * kCount + 6}).value();
  ASSERT_EQ(arrows.size(), kMostArrows);
  EXPECT_EQ(std::tuple(arrows[0].cause.span, arrows[0].cause.times.start, arrows[0].effect.times.end),
            std::tuple(2, 20, 29));
  EXPECT_EQ(timeline_.lanes[arrows[0].effect.lane].name, "GPU work");
  EXPECT_EQ(span_details(run_, timeline_, 2).effects.at(0).span, kCount + 2);
  EXPECT_EQ(span_details(run_, timeline_, kCount + 2).cause.value().span, 2);
}

TEST_F(TimelineTest, SearchVisitsEveryMatchInOrderBothWays) {
  for (int i = 0; i < 300; ++i)
    maker_.span("range", i % 3 == 0 ? "Wanted" : "other", 1000 * below(100), 7, "", 1 + i % 4);
  for (const int ts : {100, 200, 300, 400})
    sample("cpu_time", ts == 300 ? "main" : ts == 100 ? "unwanted;a" : "unwanted;b", ts, 100);
  index();
  const auto stacks = static_cast<LaneId>(&lane("call stacks") - timeline_.lanes.data());
  std::set<std::pair<int64_t, LaneId>> places{{0, stacks}, {300, stacks}};
  for (size_t id = 1; id < spans_.size(); ++id) {
    if (run_.strings[spans_[id].name] == "Wanted")
      places.emplace(spans_[id].ts, span_details(run_, timeline_, id).place.lane);
  }
  const auto step = [&](std::pair<int64_t, LaneId> from, bool is_backwards) {
    const Match match = find_match(run_, timeline_, {"wANT", from.first, from.second, is_backwards}).value();
    return std::pair(match.times.start, match.lane);
  };
  std::pair<int64_t, LaneId> previous = *places.rbegin();
  for (const auto& place : places) {
    EXPECT_EQ(step(previous, false), place);
    EXPECT_EQ(step(place, true), previous);
    previous = place;
  }
  EXPECT_EQ(find_match(run_, timeline_, {"unwanted", -1}).value().times.end, 200);
  EXPECT_FALSE(find_match(run_, timeline_, {"absent"}));
}

TEST_F(TimelineTest, HistogramsAndTheLongestSpansAgreeWithTheEvents) {
  add_ranges(3000);
  index();
  const Histogram histogram = histograms(run_, timeline_, {3, 1})[1];
  std::vector<int64_t> counts(histogram.edges.size() - 1);
  std::vector<int64_t> durations;
  for (const model::Span& span : std::span(spans_).subspan(1)) {
    durations.push_back(span.duration);
    if (span.name != timeline_.kinds[1].name) continue;
    ++counts.at(std::upper_bound(histogram.edges.begin(), histogram.edges.end(), span.duration) -
                histogram.edges.begin() - 1);
  }
  EXPECT_GT(counts.size(), 20);
  EXPECT_EQ(histogram.counts, counts);

  std::sort(durations.rbegin(), durations.rend());
  durations.resize(50);
  std::vector<int64_t> longest;
  for (const model::SpanId id : longest_spans(timeline_, 50)) longest.push_back(spans_[id].duration);
  EXPECT_EQ(longest, durations);
}

TEST_F(TimelineTest, TimesAtTheEndsOfTheRangeStayInTheRun) {
  maker_.span("region", "early", uint64_t{1} << 63, INT64_MAX);
  maker_.span("region", "late", INT64_MAX, INT64_MAX);
  maker_.span("region", "backwards", 5, -9);
  maker_.sample("a", INT64_MAX, INT64_MAX);
  index();
  ASSERT_EQ(coarsest_level(timeline_), kCoarsestLevel);
  EXPECT_EQ(spans_tile(timeline_, lane("regions"), {kCoarsestLevel, -1}).parts.size(), 1);
  EXPECT_EQ(spans_tile(timeline_, lane("regions"), {kCoarsestLevel, 0}).parts.size(), 2);
  EXPECT_EQ(leaf(even_columns(run_, timeline_, lane("call stacks"), {kCoarsestLevel, 0})[0].stack), "a");
  EXPECT_EQ(find_match(run_, timeline_, {"late", INT64_MIN}).value().span, 2);
}

TEST_F(TimelineTest, APackedRunComesBackWhole) {
  maker_.sample("main:3;solve:10>dot:20", 7, 100);
  maker_.launch(1, "main:4", 10);
  maker_.gpu_work(1, "_Z4gemmv", 5, 20);
  maker_.builder.add_loss({"source", "reason", "remedy", 2});
  index();
  run_.sources[1] = "text";
  model::Packer first;
  std::string shelved;
  pack_run(run_, first, [&](std::string_view bytes) { return shelved.append(bytes).size() - bytes.size(); });
  model::Unpacker unpacker(first.bytes);
  const auto no_names = [](const format::Batch&) { return model::NamesByModule(); };
  const model::Run again = unpack_run(
      unpacker,
      {[&](const model::ChunkPlace&) { return maker_.streams[1][0]; },
       [&](const model::Shelf& shelf) { return shelved.substr(shelf.offset, shelf.size); }, no_names});

  EXPECT_EQ(again.strings.find("gemm()"), run_.gpu_frames.begin()->first);
  EXPECT_EQ(again.gpu_frames, run_.gpu_frames);
  EXPECT_EQ(again.facts, run_.facts);
  EXPECT_EQ(again.sources, run_.sources);
  EXPECT_EQ(again.stacks, run_.stacks);
  EXPECT_EQ(again.losses.at(0).remedy, "remedy");
  EXPECT_EQ(again.process_of(1).name, "app");
  EXPECT_EQ(again.function_of(again.paths.nodes[again.metrics.at(0).totals.at(0).stack].frame), "dot");
  const model::Span work = again.segments.load(0)->spans.at(1);
  EXPECT_EQ(std::tuple(work.ts, work.cause, work.stack), std::tuple(20, 1, spans_[1].stack));

  model::Unpacker cut(std::string_view(first.bytes).substr(0, first.bytes.size() - 1));
  EXPECT_THROW(unpack_run(cut, {.read_names = no_names}), Error);
}

}  // namespace
}  // namespace wavelens::analysis::timeline
