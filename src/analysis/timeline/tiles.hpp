// What there is to draw of one lane in one stretch of time.
#pragma once

#include <vector>

#include "analysis/timeline/timeline.hpp"

namespace wavelens::analysis::timeline {

constexpr int kTileBucketBits = 9;
constexpr int kColumnBucketBits = 2;
constexpr size_t kTileColumns = size_t{1} << (kTileBucketBits - kColumnBucketBits);
constexpr int kCoarsestLevel = 61 - kTileBucketBits;

// A bucket is 2^level ns.
struct TileAddress {
  int level = 0;
  int64_t index = 0;

  static TileAddress at(int level, int64_t ts) { return {level, ts >> (level + kTileBucketBits)}; }

  int64_t bucket_ns() const { return int64_t{1} << level; }
  Interval times() const {
    const int64_t length = bucket_ns() << kTileBucketBits;
    return {index * length, (index + 1) * length};
  }
};

// The finest at which one tile is as long as the run.
int coarsest_level(const Timeline& timeline);

template <class Part>
struct Tile {
  std::vector<Part> parts;
  bool is_exact = true;  // nothing was merged
};

struct Box {
  SpanBlock spans;
  uint32_t row = 0;
  size_t count = 0;
};

struct Column {
  Interval times;
  model::StackId stack = 0;
  ThreadState state = ThreadState::kRunning;
};

// By row, then by time. Spans that are narrower than a bucket are merged with their neighbours.
Tile<Box> spans_tile(const Timeline& timeline, const Lane& lane, TileAddress address);

Tile<CounterBlock> counter_tile(const Timeline& timeline, const Lane& lane, TileAddress address);

// In order, and not overlapping.
Tile<Column> stacks_tile(const model::Run& run, const Timeline& timeline, const Lane& lane,
                         TileAddress address);

// What had most of each of the tile's kTileColumns. One with no sample has no stack.
std::vector<Column> even_columns(const model::Run& run, const Timeline& timeline, const Lane& lane,
                                 TileAddress address);

}  // namespace wavelens::analysis::timeline
