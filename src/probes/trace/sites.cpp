// Makes the stub of each place that calls a traced function.

#include <sys/mman.h>

#include "probes/trace/hot_path.hpp"
#include "probes/trace/tracer.hpp"
#include "runtime/dynamic_section.hpp"

namespace wavelens::trace {

extern "C" {
std::atomic<uint32_t> wavelens_buckets[kBucketCount];
}

namespace {

namespace stub = ring::stub;

// As offsets. The first site ends every bucket.
uint32_t next_site = sizeof(Site);
uint32_t stubs_made = 0;
// The libunwind of nongnu.org does, when it throws: it writes a handler's address where it read the return
// address, and a stub has no such place.
std::atomic<bool> lands_through_return_address;

void put_distance(uint8_t* field, const void* target) {
  const auto distance = static_cast<uint32_t>(reinterpret_cast<uint64_t>(target) -
                                              reinterpret_cast<uint64_t>(field + sizeof(uint32_t)));
  std::memcpy(field, &distance, sizeof distance);
}

// No stub is changed once it can run.
bool make_more_stubs() {
  constexpr uint32_t kAtOnce = 4 * kPageBytes;
  constexpr uint8_t kJump = 0xE9;
  constexpr uint8_t kTrap = 0xCC;
  uint8_t* first = wavelens_stubs + stubs_made;
  if (stubs_made == kStubsBytes || raw_syscall(SYS_mprotect, first, kAtOnce, PROT_READ | PROT_WRITE) != 0)
    return false;
  for (uint8_t* each = first; each != first + kAtOnce; each += stub::kBytes) {
    std::memcpy(each, stub::kStart, sizeof stub::kStart);
    put_distance(each + sizeof stub::kStart, &wavelens_sites[(each - wavelens_stubs) / stub::kBytes]);
    each[stub::kPushedAt] = kJump;
    put_distance(each + stub::kPushedAt + 1, reinterpret_cast<const void*>(wavelens_on_exit));
    each[stub::kBytes - 1] = kTrap;
  }
  if (raw_syscall(SYS_mprotect, first, kAtOnce, PROT_READ | PROT_EXEC) != 0) return false;
  stubs_made += kAtOnce;
  return true;
}

// A virtual machine may look a frame up by the address that its callee will return to. Its code has no unwind
// entry, and neither has a word that is no return address at all.
bool must_keep(uint64_t return_address) {
  unwind::Entry entry;
  if (!host().find_unwind_entry(return_address - 1, entry) &&
      !host().find_unwind_entry(return_address, entry))
    return true;
  return entry.may_land_exceptions && lands_through_return_address;
}

}  // namespace

// Of the modules that are there at the start, the first to define the function serves all.
void notice_unwinder(const LoadedObject& object, Moment moment) {
  static bool is_settled = false;
  const runtime::DynamicObject module{object.bias, object.name, object.segments};
  if (is_settled || module.find("_Unwind_RaiseException") == nullptr) return;
  is_settled = moment != Moment::kLoading;
  if (module.find("__libunwind_Unwind_RaiseException") != nullptr) lands_through_return_address = true;
}

// Two threads may both add a site, which is harmless.
extern "C" bool wavelens_add_site(uint64_t return_address) {
  const bool is_untouchable = must_keep(return_address);
  const Lock lock;
  if (next_site >= stubs_made && !make_more_stubs()) return false;
  const uint32_t offset = next_site;
  next_site += sizeof(Site);
  std::atomic<uint32_t>& bucket = wavelens_buckets[bucket_of(return_address)];
  wavelens_sites[offset / sizeof(Site)] = {return_address, bucket.load(std::memory_order_relaxed),
                                           is_untouchable};
  bucket.store(offset, std::memory_order_release);
  return true;
}

bool leave_stub(uint64_t& pc, uint64_t& sp, bool& was_interrupted) {
  const uint64_t offset = pc - reinterpret_cast<uint64_t>(wavelens_stubs);
  if (offset >= kStubsBytes) return false;
  if (offset % stub::kBytes >= stub::kPushedAt) sp += sizeof(uint64_t);
  pc = wavelens_sites[offset / sizeof(Site)].return_address;
  was_interrupted = false;
  return true;
}

}  // namespace wavelens::trace
