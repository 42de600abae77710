// Makes the stub of each place that calls a traced function.

#include <sys/mman.h>

#include "probes/trace/hot_path.hpp"
#include "probes/trace/machine.hpp"
#include "probes/trace/tracer.hpp"
#include "runtime/dynamic_section.hpp"

namespace wavelens::trace {

extern "C" {
std::atomic<uint32_t> wavelens_buckets[kBucketCount];
}

namespace {

// As offsets. The first site ends every bucket.
uint32_t next_site = sizeof(Site);
uint32_t stubs_made = 0;
// The libunwind of nongnu.org does, when it throws: it writes a handler's address where it read the return
// address, and a stub has no such place.
std::atomic<bool> lands_through_return_address;

// No stub is changed once it can run.
bool make_more_stubs() {
  constexpr uint32_t kAtOnce = std::max(4 * kPageBytes, processor::kLargestPageBytes);
  uint8_t* first = wavelens_stubs + stubs_made;
  if (stubs_made == kStubsBytes || raw_syscall(SYS_mprotect, first, kAtOnce, PROT_READ | PROT_WRITE) != 0)
    return false;
  for (uint32_t offset = stubs_made; offset != stubs_made + kAtOnce; offset += sizeof(Site))
    machine::write_stub(wavelens_stubs + offset, wavelens_sites[offset / sizeof(Site)]);
  machine::publish_code({first, kAtOnce});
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
  const bool is_signal_return = machine::is_bare_signal_return(return_address);
  const bool is_untouchable = !is_signal_return && must_keep(return_address);
  const Lock lock;
  if (next_site >= stubs_made && !make_more_stubs()) return false;
  const uint32_t offset = next_site;
  next_site += sizeof(Site);
  std::atomic<uint32_t>& bucket = wavelens_buckets[bucket_of(return_address)];
  wavelens_sites[offset / sizeof(Site)] = {return_address, bucket.load(std::memory_order_relaxed),
                                           is_untouchable, is_signal_return};
  bucket.store(offset, std::memory_order_release);
  return true;
}

bool leave_stub(uint64_t& pc, uint64_t& sp, bool& was_interrupted) {
  const uint64_t offset = pc - reinterpret_cast<uint64_t>(wavelens_stubs);
  if (offset >= kStubsBytes) return false;
  sp += machine::bytes_pushed_by_stub(offset % sizeof(Site));
  pc = wavelens_sites[offset / sizeof(Site)].return_address;
  was_interrupted = false;
  return true;
}

}  // namespace wavelens::trace
