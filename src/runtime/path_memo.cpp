#include "runtime/path_memo.hpp"

#include <algorithm>

#include "runtime/trace_host.hpp"

namespace wavelens::runtime {

void PathMemo::clear() {
  ++generation_;
  path_count_ = end_ = 0;
}

size_t PathMemo::find(ring::Topic topic, const uint64_t* site, const StackBounds& stack) {
  if (const size_t slot = find_expected(topic, site, stack); slot != kNoSlot || !is_on(stack, site))
    return slot;
  const Search search = search_for(topic, site, stack.high);
  entries_[last_slot_].successor = static_cast<uint16_t>(search.slot);
  last_slot_ = search.slot;
  return search.is_found ? search.slot : kNoSlot;
}

PathMemo::Search PathMemo::search_for(ring::Topic topic, const uint64_t* site, uint64_t top) const {
  const auto word_at = [&](size_t index) { return *reinterpret_cast<const uint64_t*>(top - depths_[index]); };
  Key key{(static_cast<uint64_t>(topic) + 1) << 32 | (top - reinterpret_cast<uint64_t>(site)), *site};
  const Entry* last = nullptr;
  for (size_t slot = home_of(key);;) {
    const Entry& entry = entries_[slot];
    if (entry.generation != generation_ + 1) return {slot, false, key, last};
    if (entry.key.point != key.point || entry.key.word != key.word) {
      slot = (slot + 1) % ring::kPathSlots;
      continue;
    }
    size_t index = entry.first + entry.shared;
    const size_t end = entry.first + entry.count;
    while (index != end && word_at(index) == return_addresses_[index]) ++index;
    if (index == end) return {slot, true, key, last};
    last = &entry;
    key = {index, word_at(index)};
    slot = home_of(key);
  }
}

size_t PathMemo::add(ring::Topic topic, const uint64_t* site, const StackBounds& stack,
                     const unwind::Frames& frames) {
  const size_t count = frames.size();
  if (unwind::arch::kReturnAddressOffset == 0) return kNoSlot;  // the frames do not tell the places
  if (!is_on(stack, site) || count == 0 || count > kLongestPath) return kNoSlot;
  if (end_ + count > kCapacity || path_count_ == kMostPaths) clear();

  for (size_t i = 0; i < count; ++i) {
    const auto* place =
        reinterpret_cast<const uint64_t*>(frames.stack_pointers()[i] + unwind::arch::kReturnAddressOffset);
    // A frame and its address in the process differ by whole pages.
    if (place < site || !is_on(stack, place) ||
        (true_return_address(*place) - 1 - frames.data()[i]) % kPageBytes != 0)
      return kNoSlot;
    depths_[end_ + i] = static_cast<uint32_t>(stack.high - reinterpret_cast<uint64_t>(place));
    return_addresses_[end_ + i] = *place;
  }

  const Search search = search_for(topic, site, stack.high);
  if (search.is_found) return kNoSlot;  // a frame of varying size has put some other word in its way
  // Such a frame also moves the places, so only those that are the same count as compared.
  size_t shared = 1;
  if (const Entry* last = search.last) {
    const size_t most = std::min<size_t>(count, search.key.point - last->first + 1);
    while (shared < most && depths_[end_ + shared] == depths_[last->first + shared]) ++shared;
  }
  entries_[search.slot] = {search.key,
                           generation_ + 1,
                           static_cast<uint32_t>(end_),
                           static_cast<uint16_t>(count),
                           static_cast<uint16_t>(shared),
                           static_cast<uint16_t>(topic),
                           0};
  end_ += count;
  ++path_count_;
  return search.slot;
}

}  // namespace wavelens::runtime
