// Anonymous mappings. They are few, so all are written, whatever the mode.

#include <sys/mman.h>

#include <cstdarg>

#include "probes/heap/tracking.hpp"
#include "unwind/arch.hpp"

using namespace wavelens;
using namespace wavelens::heap;

namespace {

std::atomic<bool> has_reservations;

// What the allocator maps is counted as it is handed out.
bool is_followed(CallSite site) {
  return preload::session().heap != ring::HeapMode::kOff &&
         !is_in_allocator(reinterpret_cast<const void*>(unwind::arch::without_signature(*site)));
}

void write_range(HeapEvent event, const void* start, size_t size, CallSite site = nullptr) {
  const uint64_t words[] = {reinterpret_cast<uint64_t>(start), size};
  write(event, words, site);
}

// Memory that cannot be touched only reserves addresses.
void* note_mapping(CallSite site, void* start, size_t size, int protection, int flags) {
  if (start == MAP_FAILED || !is_followed(site)) return start;
  const bool is_anonymous = (flags & MAP_ANONYMOUS) != 0;
  if (is_anonymous && protection == PROT_NONE) {
    has_reservations.store(true, std::memory_order_relaxed);
    write_range(HeapEvent::kReserve, start, size);
  } else if (is_anonymous && preload::host()->is_measuring()) {
    write_range(HeapEvent::kMap, start, size, site);
  } else if ((flags & MAP_FIXED) != 0) {
    write_range(HeapEvent::kUnmap, start, size);
  }
  return start;
}

}  // namespace

WAVELENS_STAND_IN(void*, mmap, (void* place, size_t size, int protection, int flags, int fd, off_t at)) {
  void* start = WAVELENS_NEXT(mmap)(place, size, protection, flags, fd, at);
  return note_mapping(WAVELENS_CALL_SITE, start, size, protection, flags);
}

WAVELENS_STAND_IN(void*, mmap64, (void* place, size_t size, int protection, int flags, int fd, off_t at)) {
  void* start = WAVELENS_NEXT(mmap64)(place, size, protection, flags, fd, at);
  return note_mapping(WAVELENS_CALL_SITE, start, size, protection, flags);
}

WAVELENS_STAND_IN(int, mprotect, (void* start, size_t size, int protection)) {
  const CallSite site = WAVELENS_CALL_SITE;
  const int result = WAVELENS_NEXT(mprotect)(start, size, protection);
  const bool may_open = protection != PROT_NONE && has_reservations.load(std::memory_order_relaxed);
  if (result != 0 || !may_open || !is_followed(site)) return result;
  if (preload::host()->is_measuring()) {
    write_range(HeapEvent::kOpen, start, size, site);
  } else {
    write_range(HeapEvent::kOpenInPause, start, size);
  }
  return result;
}

WAVELENS_STAND_IN(int, munmap, (void* start, size_t size)) {
  const bool is_written = is_followed(WAVELENS_CALL_SITE);
  if (is_written) write_range(HeapEvent::kUnmap, start, size);
  const int result = WAVELENS_NEXT(munmap)(start, size);
  if (is_written && result != 0) write_range(HeapEvent::kUndoUnmap, start, size);
  return result;
}

WAVELENS_STAND_IN(void*, mremap, (void* old_start, size_t old_size, size_t size, int flags, ...)) {
  constexpr int kKeepsOldRange = 4;  // MREMAP_DONTUNMAP
  va_list rest;
  va_start(rest, flags);
  void* place = (flags & (MREMAP_FIXED | kKeepsOldRange)) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);

  const CallSite site = WAVELENS_CALL_SITE;
  if (!is_followed(site)) return WAVELENS_NEXT(mremap)(old_start, old_size, size, flags, place);
  write_range(HeapEvent::kUnmap, old_start, old_size);
  void* start = WAVELENS_NEXT(mremap)(old_start, old_size, size, flags, place);
  if (start == MAP_FAILED || (flags & kKeepsOldRange) != 0)
    write_range(HeapEvent::kUndoUnmap, old_start, old_size);
  if (start != MAP_FAILED && preload::host()->is_measuring())
    write_range(HeapEvent::kRemap, start, size, site);
  return start;
}
