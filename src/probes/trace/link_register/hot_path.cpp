// What every traced call runs, once the assembly has saved the registers. Each takes the link register and
// the stack pointer, and returns the link register's new value.

#include "probes/trace/hot_path.hpp"

#include "probes/trace/tracer.hpp"
#include "runtime/signals.hpp"

namespace wavelens::trace {
namespace {

using ring::CallStep;

// As the compilers' hooks have it.
uint64_t place_of(uint64_t sp) {
  return sp - sizeof(uint64_t);
}

const Site* site_of_stub(uint64_t address) {
  const uint64_t offset = address - reinterpret_cast<uint64_t>(wavelens_stubs);
  return offset < kStubsBytes ? &wavelens_sites[offset / sizeof(Site)] : nullptr;
}

// The first, which is untouchable, if there is no room for another.
const Site& site_returning_to(uint64_t return_address) {
  while (true) {
    uint32_t offset = wavelens_buckets[bucket_of(return_address)].load(std::memory_order_acquire);
    for (; offset != 0; offset = wavelens_sites[offset / sizeof(Site)].next) {
      const Site& site = wavelens_sites[offset / sizeof(Site)];
      if (site.return_address == return_address) return site;
    }
    const runtime::SignalsBlocked blocked;
    if (!wavelens_add_site(return_address)) return wavelens_sites[0];
  }
}

}  // namespace

extern "C" [[gnu::used]] uint64_t wavelens_enter(uint64_t link, uint64_t sp,
                                                 const ring::Trampoline& trampoline) {
  Writer* writer = writer_with_room();
  if (writer == nullptr || writer->pauses->load(std::memory_order_relaxed) != 0) return link;
  const Site* site = nullptr;
  CallStep kind = CallStep::kCount;
  if (!wavelens_is_throttled[trampoline.function]) {
    site = site_of_stub(link) == nullptr ? &site_returning_to(link) : nullptr;
    kind = site == nullptr             ? CallStep::kTailEnter
           : site->is_untouchable != 0 ? CallStep::kCountOnly
                                       : CallStep::kEnter;
  }
  write_event(*writer, kind, trampoline.function, place_of(sp), read_ticks(host().session->tick_source));
  return kind == CallStep::kEnter
             ? reinterpret_cast<uint64_t>(wavelens_stubs + (site - wavelens_sites) * sizeof(Site))
             : link;
}

// Also for a function that must see who called it, which may have no stub behind it.
extern "C" [[gnu::used]] uint64_t wavelens_leave(uint64_t link, uint64_t sp) {
  const Site* site = site_of_stub(link);
  if (site == nullptr) return link;
  write_exit(CallStep::kExit, 0, place_of(sp));
  return site->return_address;
}

}  // namespace wavelens::trace
