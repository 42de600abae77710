#include "runtime/handoff.hpp"

#include "format/gpu_records.hpp"
#include "runtime/event_writing.hpp"

namespace wavelens::runtime {
namespace {

thread_local bool is_worker = false;
std::atomic<uint64_t> handoff_count;
std::atomic<uint64_t> latest_handoff;

}  // namespace

void become_worker() {
  is_worker = true;
}

// A worker that hands off does that work itself, and its own stack shows it.
void hand_off(std::string_view name, CallSite site) {
  if (is_worker || process.probe_flushes[0] == nullptr) return;
  latest_handoff = 0;
  if (!process.is_measuring()) return;
  const uint64_t link = ring::handoff_link(++handoff_count);
  with_event_stream([&](Stream& stream) {
    const ring::EventHead head = event_head(ring::GpuEvent::kHandoff, process.ticks());
    const bool is_written = stream.write_gpu_event(head, name, {&link, 1}, {}, {site});
    if (is_written) latest_handoff = link;
    return is_written;
  });
}

uint64_t followed_handoff() {
  return is_worker ? latest_handoff.load() : 0;
}

}  // namespace wavelens::runtime
