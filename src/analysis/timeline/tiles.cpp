#include "analysis/timeline/tiles.hpp"

#include <cmath>

namespace wavelens::analysis::timeline {
namespace {

bool is_narrow(const auto& block, TileAddress address) {
  return block.end - block.ts < address.bucket_ns();
}

// It may cross the tile's edge. Cutting it there would read pages down to the items, which is slow on a cold
// disk.
bool is_drawn_whole(const auto& block, TileAddress address) {
  return is_narrow(block, address) && block.end > address.times().start;
}

// A box hides no gap as wide as a bucket, and stays within about a column, so that it can still be pointed
// at.
bool may_join(const SpanBlock& box, const SpanBlock& next, TileAddress address) {
  const int column_bits = address.level + kColumnBucketBits;
  return next.ts - box.end < address.bucket_ns() && next.ts >> column_bits == box.ts >> column_bits;
}

void add_row(const Strip<SpanBlock>& strip, uint32_t row, TileAddress address, std::vector<Box>& boxes) {
  bool follows_narrow = false;
  const auto is_fine_enough = [&](const SpanBlock& block) { return is_drawn_whole(block, address); };
  strip.walk(address.times(), is_fine_enough, [&](const SpanBlock& block, size_t count) {
    if (follows_narrow && is_narrow(block, address) && may_join(boxes.back().spans, block, address)) {
      boxes.back().spans.append(block);
      boxes.back().count += count;
    } else {
      boxes.push_back({block, row, count});
    }
    follows_narrow = is_narrow(block, address);
  });
}

// Any number of its spans may cross the tile, so those that overlap are merged however wide they are.
void add_last_row(const Strip<SpanBlock>& strip, TileAddress address, std::vector<Box>& boxes) {
  constexpr uint32_t kRow = kMostRows - 1;
  const Interval times = address.times();
  const auto starts_together = [&](int64_t first_ts, int64_t last_ts) {
    return last_ts < times.end && last_ts - std::max(first_ts, times.start) < address.bucket_ns();
  };
  const auto is_fine_enough = [&](const SpanBlock& block) {
    return block.end > times.start && starts_together(block.ts, block.last_ts);
  };
  strip.walk(times, is_fine_enough, [&](const SpanBlock& block, size_t count) {
    Box* last = boxes.empty() || boxes.back().row != kRow ? nullptr : &boxes.back();
    if (last == nullptr || (block.ts >= last->spans.end && block.end - last->spans.ts >= address.bucket_ns()))
      return boxes.push_back({block, kRow, count});
    last->spans.append(block);
    last->count += count;
  });
}

}  // namespace

int coarsest_level(const Timeline& timeline) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(timeline.times.length() - 1)));
  return std::max(bits - kTileBucketBits, 0);
}

Tile<Box> spans_tile(const Timeline& timeline, const Lane& lane, TileAddress address) {
  Tile<Box> tile;
  for (uint32_t row = 0; row < lane.strips.size(); ++row) {
    const auto strip = timeline.strip<SpanBlock>(lane.strips[row]);
    row == kMostRows - 1 ? add_last_row(strip, address, tile.parts)
                         : add_row(strip, row, address, tile.parts);
  }
  tile.is_exact =
      std::all_of(tile.parts.begin(), tile.parts.end(), [](const Box& box) { return box.count == 1; });
  return tile;
}

Tile<CounterBlock> counter_tile(const Timeline& timeline, const Lane& lane, TileAddress address) {
  Tile<CounterBlock> tile;
  const auto is_fine_enough = [&](const CounterBlock& block) { return is_drawn_whole(block, address); };
  const auto add = [&](const CounterBlock& block, size_t count) {
    if (!std::isfinite(block.min) || !std::isfinite(block.max) || !std::isfinite(block.last))
      refuse_damaged_index();
    const bool joins =
        !tile.parts.empty() && tile.parts.back().ts >> address.level == block.ts >> address.level;
    joins ? tile.parts.back().append(block) : tile.parts.push_back(block);
    if (joins || count > 1) tile.is_exact = false;
  };
  timeline.strip<CounterBlock>(lane.strips[0]).walk(address.times(), is_fine_enough, add);
  return tile;
}

}  // namespace wavelens::analysis::timeline
