#include "analysis/timeline/tiles.hpp"

namespace wavelens::analysis::timeline {
namespace {

constexpr size_t kMostExactSamples = 2 * kTileColumns;
constexpr ThreadState kByPrecedence[] = {ThreadState::kRunning, ThreadState::kRunnable,
                                         ThreadState::kWaiting};

Strip<SampleBlock> strip_of(const Timeline& timeline, const Lane& lane, ThreadState state) {
  return timeline.strip<SampleBlock>(lane.strips[static_cast<size_t>(state)]);
}

// It may count a few beyond the edges, so as not to read down to the items.
size_t rough_count(const Timeline& timeline, const Lane& lane, TileAddress address) {
  const Interval times = address.times();
  const auto is_fine_enough = [&](const SampleBlock& block) {
    return (block.ts >= times.start && block.end <= times.end) || block.end - block.ts < address.bucket_ns();
  };
  size_t total = 0;
  for (const ThreadState state : kByPrecedence) {
    strip_of(timeline, lane, state).walk(times, is_fine_enough, [&](const SampleBlock&, size_t count) {
      total += count;
    });
  }
  return total;
}

std::vector<Column> exact_columns(const model::Run& run, const Timeline& timeline, const Lane& lane,
                                  Interval times) {
  std::vector<Column> columns;
  for (const ThreadState state : kByPrecedence) {
    const Strip<SampleBlock> strip = strip_of(timeline, lane, state);
    const size_t first = strip.first_from(times.start);
    const size_t last = strip.first_from(times.end);
    if (last > first + kMostExactSamples) refuse_damaged_index();
    for (size_t i = std::max<size_t>(first, 1) - 1; i < last; ++i) {
      if (strip[i].end > times.start)
        columns.push_back({{strip[i].ts, strip[i].end}, checked_stack(run, strip[i]), state});
    }
  }
  std::sort(columns.begin(), columns.end(),
            [](const Column& a, const Column& b) { return a.times.start < b.times.start; });
  return columns;
}

// Calls `visit(column, block)` with the sum of what the strip has in each column that has anything.
void sum_columns(const Strip<SampleBlock>& strip, TileAddress address, const auto& visit) {
  const Interval times = address.times();
  const int bits = address.level + kColumnBucketBits;
  std::vector<SampleBlock> parts;
  int64_t open_column = 0;
  const auto close = [&] {
    if (!parts.empty()) visit(open_column, SampleBlock::of(parts));
    parts.clear();
  };
  const auto is_fine_enough = [&](const SampleBlock& block) {
    return (block.end - block.ts) >> (bits - 1) == 0;
  };
  strip.walk(times, is_fine_enough, [&](const SampleBlock& block, size_t) {
    const int64_t length = block.end - block.ts;
    if (block.covered <= 0 || block.covered > length) refuse_damaged_index();
    for (Interval rest = times.within({block.ts, block.end}); rest.length() > 0;) {
      const int64_t column = (rest.start - times.start) >> bits;
      if (column != open_column) close();
      open_column = column;
      const int64_t end = std::min(rest.end, times.start + ((column + 1) << bits));
      const double share = static_cast<double>(end - rest.start) / static_cast<double>(length);
      const int64_t covered = block.covered == length
                                  ? end - rest.start
                                  : static_cast<int64_t>(share * static_cast<double>(block.covered));
      parts.push_back({rest.start, end, covered, block.stack});
      rest.start = end;
    }
  });
  close();
}

}  // namespace

std::vector<Column> even_columns(const model::Run& run, const Timeline& timeline, const Lane& lane,
                                 TileAddress address) {
  std::vector<Column> columns(kTileColumns, {{INT64_MAX, INT64_MIN}});
  std::array<int64_t, kTileColumns> most_covered{};
  for (const ThreadState state : kByPrecedence) {
    sum_columns(strip_of(timeline, lane, state), address, [&](size_t place, const SampleBlock& sum) {
      Column& column = columns[place];
      column.times = {std::min(column.times.start, sum.ts), std::max(column.times.end, sum.end)};
      if (column.stack != 0 && sum.covered <= most_covered[place]) return;
      most_covered[place] = sum.covered;
      column.stack = checked_stack(run, sum.stack);
      column.state = state;
    });
  }
  return columns;
}

Tile<Column> stacks_tile(const model::Run& run, const Timeline& timeline, const Lane& lane,
                         TileAddress address) {
  if (rough_count(timeline, lane, address) <= kMostExactSamples)
    return {exact_columns(run, timeline, lane, address.times()), true};
  Tile<Column> tile{{}, false};
  for (const Column& column : even_columns(run, timeline, lane, address)) {
    if (column.stack == 0) continue;
    Column* last = tile.parts.empty() ? nullptr : &tile.parts.back();
    const bool touches = last != nullptr && column.times.start - last->times.end < address.bucket_ns();
    if (touches && last->stack == column.stack && last->state == column.state) {
      last->times.end = column.times.end;
      continue;
    }
    if (touches) last->times.end = column.times.start;
    tile.parts.push_back(column);
  }
  return tile;
}

}  // namespace wavelens::analysis::timeline
