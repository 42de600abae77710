#include "record/topics/live_memory.hpp"

#include <algorithm>

#include "base/processor.hpp"

namespace wavelens::record {

void LiveMemory::change(KeptPath path, uint64_t added, uint64_t removed) {
  if (path >= uses_.size()) uses_.resize(path + 1);
  Use& use = uses_[path];
  if (use.peak != peak_bytes_) use = {use.bytes, use.bytes, peak_bytes_};
  use.bytes += added - removed;
  bytes_ += added - removed;
  peak_bytes_ = std::max(peak_bytes_, bytes_);
}

void LiveMemory::add_block(const Piece& block) {
  const auto [entry, is_new] = blocks_.try_emplace(block.address, Owned{block.bytes, block.path});
  if (!is_new) {
    change(entry->second.path, 0, entry->second.bytes);
    entry.value() = {block.bytes, block.path};
  }
  change(block.path, block.bytes, 0);
}

void LiveMemory::remove_block(uint64_t address, Piece& removed) {
  const size_t hash = MixedHash{}(address);
  const auto found = blocks_.find(address, hash);
  removed.address = 0;
  if (found == blocks_.end()) return;
  removed = {address, found->second.bytes, found->second.path};
  blocks_.erase(address, hash);  // erasing by iterator would search on for the next entry
  change(removed.path, 0, removed.bytes);
}

void LiveMemory::add_mapping(const Piece& mapping) {
  if (mapping.bytes == 0) return;
  remove_range(mapping.address, mapping.bytes);
  mappings_[mapping.address] = {mapping.bytes, mapping.path};
  change(mapping.path, mapping.bytes, 0);
}

// The kernel unmaps whole pages.
std::vector<LiveMemory::Piece> LiveMemory::remove_range(uint64_t start, uint64_t size) {
  const uint64_t page_bytes = processor::page_bytes();
  const uint64_t end = (start + size + page_bytes - 1) & ~(page_bytes - 1);
  std::vector<Piece> removed;
  if (end <= start) return removed;
  auto next = mappings_.upper_bound(start);
  if (next != mappings_.begin()) --next;
  while (next != mappings_.end() && next->first < end) {
    const auto [first, owned] = *next;
    const uint64_t last = first + owned.bytes;
    if (last <= start) {
      ++next;
      continue;
    }
    next = mappings_.erase(next);
    if (first < start) mappings_[first] = {start - first, owned.path};
    if (last > end) mappings_[end] = {last - end, owned.path};
    const uint64_t from = std::max(first, start);
    change(owned.path, 0, removed.emplace_back(Piece{from, std::min(last, end) - from, owned.path}).bytes);
  }
  return removed;
}

}  // namespace wavelens::record
