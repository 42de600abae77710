#pragma once

#include <atomic>
#include <cstdint>

namespace wavelens::gpu {

// Which of the latest calls were made during a pause. Their work is delivered later, when that may be over.
class PausedCalls {
 public:
  void note(uint64_t correlation, bool is_paused) {
    if (is_paused) is_used_.store(true, std::memory_order_relaxed);
    if (is_paused == contains(correlation)) return;
    bits_[correlation % kCalls / 64].fetch_xor(uint64_t{1} << correlation % 64, std::memory_order_relaxed);
  }

  bool contains(uint64_t correlation) const {
    return is_used_.load(std::memory_order_relaxed) &&
           (bits_[correlation % kCalls / 64].load(std::memory_order_relaxed) >> correlation % 64 & 1) != 0;
  }

 private:
  static constexpr uint64_t kCalls = 1U << 22;  // far more than can be in flight

  std::atomic<bool> is_used_ = false;  // until then its pages are not touched
  std::atomic<uint64_t> bits_[kCalls / 64] = {};
};

}  // namespace wavelens::gpu
