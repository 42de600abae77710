#include "record/faults/gpu_blocks.hpp"

namespace wavelens::record {

void GpuBlocks::add_call(uint64_t link, const Call& call) {
  halves_[link].call = call;
  join(link);
}

void GpuBlocks::add_change(const ring::GpuWork& work) {
  constexpr size_t kMostBlocks = 1 << 20;
  const bool is_free = work.kind == ring::WorkKind::kFree;
  if (is_free) {
    if (const auto block = blocks_.find(work.address); block != blocks_.end()) block->second.is_freed = true;
  } else {
    const auto bytes = static_cast<uint64_t>(std::max<int64_t>(work.bytes, 1));
    auto next = blocks_.lower_bound(work.address);
    if (next != blocks_.begin() &&
        work.address - std::prev(next)->first < static_cast<uint64_t>(std::prev(next)->second.bytes))
      --next;
    while (next != blocks_.end() && next->first < work.address + bytes) next = blocks_.erase(next);
    if (blocks_.size() >= kMostBlocks)
      std::erase_if(blocks_, [](const auto& block) { return block.second.is_freed; });
    blocks_[work.address] = {work.address, static_cast<int64_t>(bytes)};
  }
  Half& half = halves_[work.link];
  half = {half.call, work.address, is_free};
  join(work.link);
}

void GpuBlocks::join(uint64_t link) {
  constexpr size_t kMostWaiting = 1 << 16;
  const Half half = halves_[link];
  if (half.call && half.address) {
    if (const auto block = blocks_.find(*half.address); block != blocks_.end())
      (half.is_free ? block->second.freed : block->second.made) = half.call;
    halves_.erase(link);
  }
  if (halves_.size() > kMostWaiting) halves_.erase(halves_.begin());
}

const GpuBlocks::Block* GpuBlocks::nearest(uint64_t address) const {
  const auto above = blocks_.upper_bound(address);
  if (above == blocks_.begin()) return blocks_.empty() ? nullptr : &above->second;
  const Block& below = std::prev(above)->second;
  const uint64_t past_end = address - std::min(address, below.address + static_cast<uint64_t>(below.bytes));
  return above == blocks_.end() || past_end <= above->first - address ? &below : &above->second;
}

}  // namespace wavelens::record
