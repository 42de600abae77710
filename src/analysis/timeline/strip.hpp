// What the index is made of: items in order of time, under a tree of summaries.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "analysis/gpu/intervals.hpp"

namespace wavelens::analysis::timeline {

// No time in the index is further from zero, so that the arithmetic of tiles cannot overflow.
constexpr int64_t kFurthestTime = int64_t{1} << 60;

constexpr size_t kFanOutBits = 4;
constexpr size_t kFanOut = size_t{1} << kFanOutBits;

[[noreturn]] void refuse_damaged_index();

struct Item {
  int64_t ts = 0;
  int64_t end = 0;
  uint64_t content = 0;  // a TaggedSpan, a LinkedStack, or the bits of a counter's value

  // Outer before inner. A span is stored when it ends, so of two that coincide the later one is the outer.
  bool operator<(const Item& other) const {
    if (ts != other.ts) return ts < other.ts;
    return end != other.end ? end > other.end : content > other.content;
  }
};

// A span's id and one smaller number, in a word.
struct TaggedSpan {
  static constexpr int kTagBits = 27;

  uint64_t bits = 0;

  static TaggedSpan of(model::SpanId id, uint32_t tag) {
    return {static_cast<uint64_t>(id) << kTagBits | tag};
  }
  model::SpanId id() const { return static_cast<model::SpanId>(bits >> kTagBits); }
  uint32_t tag() const { return bits & ((1U << kTagBits) - 1); }
};

struct LinkedStack {
  model::StackId stack;
  uint32_t shared;  // how many functions, from the root, are those of the thread's item before, in any state

  static LinkedStack of(const Item& item) { return std::bit_cast<LinkedStack>(item.content); }
};

// Each kind of block sums up one item, or adjacent blocks.

struct SpanBlock {
  int64_t ts = 0;
  int64_t end = 0;
  int64_t last_ts = 0;
  int64_t longest_duration = 0;
  TaggedSpan longest;  // with its place in Contents::kinds

  static SpanBlock of(const Item& item) {
    return {item.ts, item.end, item.ts, item.end - item.ts, {item.content}};
  }
  static SpanBlock of(std::span<const SpanBlock> parts);
  void append(const SpanBlock& next) {
    end = std::max(end, next.end);
    last_ts = next.last_ts;
    if (next.longest_duration <= longest_duration) return;
    longest_duration = next.longest_duration;
    longest = next.longest;
  }
};

struct SampleBlock {
  int64_t ts = 0;
  int64_t end = 0;
  int64_t covered = 0;
  model::StackId stack = 0;
  uint32_t least_shared = 0;

  static SampleBlock of(const Item& item) {
    const LinkedStack linked = LinkedStack::of(item);
    return {item.ts, item.end, item.end - item.ts, linked.stack, linked.shared};
  }
  // Its stack is the one that has most of the time. Failing that, each has a chance as large as its share.
  static SampleBlock of(std::span<const SampleBlock> parts);
};

struct CounterBlock {
  int64_t ts = 0;
  int64_t end = 0;
  double min = 0;
  double max = 0;
  double last = 0;

  static CounterBlock of(const Item& item) {
    const auto value = std::bit_cast<double>(item.content);
    return {item.ts, item.end, value, value, value};
  }
  static CounterBlock of(std::span<const CounterBlock> parts);
  void append(const CounterBlock& next) {
    *this = {ts, next.end, std::min(min, next.min), std::max(max, next.max), next.last};
  }
};

// The items are followed by a block for every kFanOut of them, and so on until no more than that are left.
struct StripPlace {
  uint64_t offset = 0;
  uint64_t count = 0;
};

constexpr size_t blocks_above(size_t count) {
  return count <= kFanOut ? 0 : (count + kFanOut - 1) / kFanOut;
}

template <class Block>
class Strip {
 public:
  // All items lie within `times`, with its end.
  Strip(const char* file, StripPlace place, Interval times)
      : items_(reinterpret_cast<const Item*>(file + place.offset), place.count), times_(times) {
    const auto* next = reinterpret_cast<const Block*>(items_.data() + items_.size());
    for (size_t count = blocks_above(place.count); count != 0; count = blocks_above(count)) {
      levels_[height_++] = {next, count};
      next += count;
    }
  }

  size_t size() const { return items_.size(); }
  const Item& operator[](size_t index) const { return checked(items_[index]); }

  // The place of the first item that starts at or after that time.
  size_t first_from(int64_t ts) const {
    const auto is_before = [&](const auto& entry) { return entry.ts < ts; };
    size_t first = 0;
    for (size_t level = height_; level > 0; --level) {
      const std::span<const Block> blocks = children(levels_[level - 1], first);
      const size_t before = std::partition_point(blocks.begin(), blocks.end(), is_before) - blocks.begin();
      first = (first + std::max<size_t>(before, 1) - 1) * kFanOut;
    }
    const std::span<const Item> items = children(items_, first);
    return first + (std::partition_point(items.begin(), items.end(), is_before) - items.begin());
  }

  // The first wanted item from that place on, or the last before it. `is_wanted` must hold of a block if it
  // does of an item in it.
  const Item* nearest(size_t place, bool is_backwards, const auto& is_wanted) const {
    while (is_backwards ? place > 0 : place < size()) {
      const size_t index = is_backwards ? place - 1 : place;
      if (is_wanted(Block::of((*this)[index]))) return &items_[index];
      size_t level = 0;
      while (level < height_ && !is_wanted(levels_[level][index >> ((level + 1) * kFanOutBits)])) ++level;
      const size_t bits = level * kFanOutBits;
      place = ((index >> bits) + (is_backwards ? 0 : 1)) << bits;
    }
    return nullptr;
  }

  // Calls `visit(block, count of its items)` for all that overlaps the stretch, in order. It looks into a
  // block unless `is_fine_enough` says that there is no need.
  void walk(Interval stretch, const auto& is_fine_enough, const auto& visit) const {
    descend(height_, 0, stretch, is_fine_enough, visit);
  }

 private:
  template <class Entry>
  static std::span<const Entry> children(std::span<const Entry> level, size_t first) {
    return level.subspan(first, std::min(kFanOut, level.size() - first));
  }

  const auto& checked(const auto& entry) const {
    if (entry.ts < times_.start || entry.end < entry.ts || entry.end > times_.end) refuse_damaged_index();
    return entry;
  }

  void descend(size_t level, size_t first, Interval stretch, const auto& is_fine_enough,
               const auto& visit) const {
    if (level == 0) {
      for (const Item& item : children(items_, first)) {
        if (checked(item).ts >= stretch.end) return;
        if (item.end > stretch.start || item.ts >= stretch.start) visit(Block::of(item), size_t{1});
      }
      return;
    }
    const size_t full_count = size_t{1} << (level * kFanOutBits);
    for (const Block& block : children(levels_[level - 1], first)) {
      const size_t index = first++;
      if (checked(block).ts >= stretch.end) return;
      if (block.end < stretch.start) continue;
      if (is_fine_enough(block)) {
        visit(block, std::min(full_count, items_.size() - index * full_count));
      } else {
        descend(level - 1, index * kFanOut, stretch, is_fine_enough, visit);
      }
    }
  }

  std::span<const Item> items_;
  Interval times_;
  std::array<std::span<const Block>, 64 / kFanOutBits> levels_;
  size_t height_ = 0;
};

}  // namespace wavelens::analysis::timeline
