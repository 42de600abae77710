#pragma once

#include <cstdint>

#include "base/hash.hpp"

namespace wavelens::heap {

// Chooses which of a thread's allocations are recorded. Laid end to end they make a line of bytes, which is
// cut into intervals, and one byte of each is picked at random. A block stands for one interval for each
// picked byte in it. Every byte has the same chance, so the estimate is unbiased, and it varies less than
// with independent picks. A block of two intervals or more is left out of the line and stands for itself.
//
// Zeroed memory is a sampler that has not started.
class ByteSampler {
 public:
  // False for nearly all blocks. Otherwise weigh() or take_all() must follow.
  bool may_pick(uint64_t size) { return __builtin_sub_overflow(until_pick_, size, &until_pick_); }

  // The bytes that the block stands for, which may be none.
  uint64_t weigh(uint64_t size, uint64_t interval, uint64_t (*seed)()) {
    until_pick_ += size;
    if (size >= 2 * interval) return size;
    if (random_ == 0) {
      random_ = seed() << 1 | 1;
      until_pick_ = place_ = draw(interval);
    }
    uint64_t weight = 0;
    for (; until_pick_ < size; weight += interval) {
      const uint64_t next_place = draw(interval);
      until_pick_ += interval - place_ + next_place;
      place_ = next_place;
    }
    until_pick_ -= size;
    return weight;
  }

  // Makes may_pick() true for the next block too, unless it is empty.
  void take_all() { until_pick_ = 0; }

 private:
  uint64_t draw(uint64_t interval) {
    random_ += 0x9E3779B97F4A7C16;  // even, so that it never comes to 0
    return (mix_bits(random_) >> 32) * interval >> 32;
  }

  uint64_t until_pick_;  // the bytes before the next picked one
  uint64_t place_;       // of that one, in its interval
  uint64_t random_;
};

}  // namespace wavelens::heap
