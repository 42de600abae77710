#include "runtime/path_memo.hpp"

#include <algorithm>

namespace wavelens::runtime {

size_t PathMemo::add(ring::Topic topic, const uint64_t* site, const StackBounds& stack,
                     const unwind::Frames& frames) {
  const size_t count = frames.size();
  if (!is_on(stack, site) || count == 0 || count > kLongestPath) return kNoSlot;
  if (end_ - start_ + count > kCapacity) clear();

  for (size_t i = 0; i < count; ++i) {
    const auto* place = reinterpret_cast<const uint64_t*>(frames.stack_pointers()[i] - sizeof(uint64_t));
    // A frame and its address in the process differ by whole pages.
    if (place < site || !is_on(stack, place) || (*place - 1 - frames.data()[i]) % kPageBytes != 0)
      return kNoSlot;
    depths_[end_ - start_ + i] = static_cast<uint32_t>(stack.high - reinterpret_cast<uint64_t>(place));
    return_addresses_[end_ - start_ + i] = *place;
  }

  const auto depth = static_cast<uint32_t>(stack.high - reinterpret_cast<uint64_t>(site));
  Entry* set = entries_ + set_of(depth, *site);
  Entry* oldest = std::min_element(
      set, set + kWays, [](const Entry& a, const Entry& b) { return a.first + a.count < b.first + b.count; });
  *oldest = {end_, depth, static_cast<uint16_t>(count), static_cast<uint16_t>(topic)};
  end_ += count;
  return oldest - entries_;
}

}  // namespace wavelens::runtime
