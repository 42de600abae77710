#include "import/amd/memory_changes.hpp"

#include "format/gpu_names.hpp"

namespace wavelens::importers::amd {

// rocprofv3's frees tell only an address, so their size and device are those of the allocation. Those that
// wavelens exports tell all but the address.
void add_memory_changes(std::vector<MemoryChange> changes, bool adds_use, ProcessTracks& tracks,
                        Trace& trace) {
  std::stable_sort(changes.begin(), changes.end(),
                   [](const MemoryChange& a, const MemoryChange& b) { return a.time < b.time; });
  std::map<TrackId, double> in_use;
  const auto add = [&](const MemoryChange& block, const MemoryChange& change) {
    const bool is_on_device = block.is_scratch || block.agent.is_gpu();
    const TrackId track = tracks.device(block.agent);
    const char* kind = block.is_scratch ? "scratch" : "device";
    trace.add_span(
        {.track = track,
         .start = change.time,
         .category = trace.string(change.is_free ? format::category::kGpuFree : format::category::kGpuAlloc),
         .name = trace.string(is_on_device ? kind : "pinned"),
         .bytes = std::max(block.bytes, kUntold),
         .link_in = change.correlation});
    if (!adds_use || !is_on_device || block.bytes < 0) return;
    in_use[track] += static_cast<double>(change.is_free ? -block.bytes : block.bytes);
    trace.add_counter(track, trace.string(format::counter::kGpuAllocatedBytes), change.time, in_use[track]);
  };

  std::map<std::pair<bool, uint64_t>, MemoryChange> blocks;
  for (const MemoryChange& change : changes) {
    const auto earlier = blocks.extract({change.is_scratch, change.block});
    if (change.is_free) {
      if (change.block == 0 && (change.bytes > 0 || change.is_size_unknown)) {
        add(change, change);
      } else if (!earlier.empty()) {
        add(earlier.mapped(), change);
      }
      continue;
    }
    // An address that is still in use was freed unseen. 0 is no address.
    if (!earlier.empty() && change.block != 0 && earlier.mapped().agent.is_gpu() &&
        earlier.mapped().bytes > 0)
      in_use[tracks.device(earlier.mapped().agent)] -= static_cast<double>(earlier.mapped().bytes);
    blocks[{change.is_scratch, change.block}] = change;
    add(change, change);
  }
}

}  // namespace wavelens::importers::amd
