#include "probes/heap/sampled_blocks.hpp"

#include <sys/mman.h>

#include "base/hash.hpp"
#include "base/raw_syscall.hpp"

namespace wavelens::heap {
namespace {

template <class Bucket>
bool replace_in(Bucket& bucket, uint64_t old_value, uint64_t new_value) {
  for (std::atomic<uint64_t>& slot : bucket) {
    uint64_t found = slot.load(std::memory_order_relaxed);
    if (found == old_value && slot.compare_exchange_strong(found, new_value)) return true;
  }
  return false;
}

}  // namespace

bool SampledBlocks::insert(uint64_t address) {
  for (unsigned level = 0; level < kLevels; ++level) {
    Bucket* buckets = levels_[level].load(std::memory_order_acquire);
    if (buckets == nullptr && (buckets = make_level(level)) == nullptr) break;
    if (!replace_in(buckets[mix_bits(address) >> (64 - bits_of(level))], 0, address)) continue;
    count(address, 1);
    return true;
  }
  return false;
}

bool SampledBlocks::erase(uint64_t address) {
  for (unsigned level = 0; level < kLevels; ++level) {
    Bucket* buckets = levels_[level].load(std::memory_order_acquire);
    if (buckets == nullptr) break;
    if (!replace_in(buckets[mix_bits(address) >> (64 - bits_of(level))], address, 0)) continue;
    count(address, -1);
    return true;
  }
  return false;
}

SampledBlocks::Bucket* SampledBlocks::make_level(unsigned level) {
  const size_t bytes = sizeof(Bucket) << bits_of(level);
  auto* made = static_cast<Bucket*>(raw_mmap(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS));
  Bucket* other = nullptr;
  if (made == nullptr || levels_[level].compare_exchange_strong(other, made)) return made;
  raw_syscall(SYS_munmap, made, bytes);
  return other;
}

// A count that has reached the top stays there.
void SampledBlocks::count(uint64_t address, int change) {
  const std::atomic_ref entry(filter_[filter_index(address)]);
  uint8_t old = entry.load(std::memory_order_relaxed);
  while (old != UINT8_MAX && !entry.compare_exchange_weak(old, static_cast<uint8_t>(old + change))) {
  }
}

}  // namespace wavelens::heap
