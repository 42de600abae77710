#pragma once

#include <vector>

#include "analysis/timeline/strip.hpp"
#include "base/index_file.hpp"

namespace wavelens::analysis::timeline {

// Writes a strip and its tree as the items come. It must be given exactly `count`, in order.
template <class Block>
class StripWriter {
 public:
  StripWriter(IndexFile& file, size_t count) : place_{file.size(), count}, items_(file, count) {
    for (count = blocks_above(count); count != 0; count = blocks_above(count))
      levels_.push_back({{file, count}});
  }

  StripPlace place() const { return place_; }

  void add(const Item& item) {
    const bool is_last = items_.add(item);
    Block block = Block::of(item);
    for (Level& level : levels_) {
      level.parts[level.part_count++] = block;
      if (level.part_count < kFanOut && !is_last) return;
      block = Block::of({level.parts.data(), std::exchange(level.part_count, 0)});
      level.blocks.add(block);
    }
  }

 private:
  struct Level {
    RecordWriter<Block> blocks;
    std::array<Block, kFanOut> parts{};  // of its next block
    size_t part_count = 0;
  };

  StripPlace place_;
  RecordWriter<Item> items_;
  std::vector<Level> levels_;
};

}  // namespace wavelens::analysis::timeline
