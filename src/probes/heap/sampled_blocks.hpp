#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace wavelens::heap {

// The addresses of the sampled blocks that are still in use. It takes no lock, so a fork finds it whole.
// Zeroed memory is an empty set.
class SampledBlocks {
 public:
  // False for nearly all other addresses.
  bool may_contain(uint64_t address) const {
    return __atomic_load_n(&filter_[filter_index(address)], __ATOMIC_RELAXED) != 0;
  }
  // False if there is no memory for it.
  bool insert(uint64_t address);
  // False if it was not there.
  bool erase(uint64_t address);

 private:
  // One count for every 256 bytes, so that neighbouring blocks share a cache line of it.
  static constexpr size_t kFilterSize = size_t{1} << 22;
  static size_t filter_index(uint64_t address) { return (address >> 8) % kFilterSize; }

  // An address is in the first level whose bucket had room. Each level is four times as large as the last.
  using Bucket = std::atomic<uint64_t>[8];
  static constexpr unsigned kLevels = 10;
  static constexpr unsigned bits_of(unsigned level) { return 9 + 2 * level; }

  Bucket* make_level(unsigned level);
  void count(uint64_t address, int change);

  std::atomic<Bucket*> levels_[kLevels] = {};
  uint8_t filter_[kFilterSize] = {};  // so many std::atomics are too much for a constant initialiser
};

}  // namespace wavelens::heap
