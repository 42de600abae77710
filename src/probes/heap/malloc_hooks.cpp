// The malloc family.

#include "probes/heap/tracking.hpp"

using namespace wavelens::heap;
using wavelens::preload::Lookup;

namespace {

// The old block may be another thread's before the call returns, so its release is written first.
template <class Resize>
void* resize_block(CallSite site, void* old_block, size_t size, Resize resize) {
  const bool is_release_written = note_release(old_block);
  void* block = count_once(site, size, resize);
  if (block == nullptr && size != 0 && is_release_written) undo_release(old_block);
  return block;
}

}  // namespace

WAVELENS_STAND_IN(void*, malloc, (size_t size)) {
  return note_allocation(WAVELENS_NEXT(malloc, Lookup::kBasic)(size), size, WAVELENS_CALL_SITE);
}

WAVELENS_STAND_IN(void, free, (void* block)) {
  if (block == nullptr) return;
  note_release(block);
  WAVELENS_NEXT(free, Lookup::kBasic)(block);
}

WAVELENS_STAND_IN(void*, calloc, (size_t count, size_t size)) {
  return count_once(WAVELENS_CALL_SITE, count * size,
                    [=] { return WAVELENS_NEXT(calloc, Lookup::kBasic)(count, size); });
}

WAVELENS_STAND_IN(void*, realloc, (void* block, size_t size)) {
  return resize_block(WAVELENS_CALL_SITE, block, size,
                      [=] { return WAVELENS_NEXT(realloc, Lookup::kBasic)(block, size); });
}

// libc's calls realloc, where the block is counted. An allocator's own may not.
WAVELENS_STAND_IN(void*, reallocarray, (void* block, size_t count, size_t size)) {
  const auto resize = [=] { return WAVELENS_NEXT(reallocarray)(block, count, size); };
  size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? resize()
                                                     : resize_block(WAVELENS_CALL_SITE, block, bytes, resize);
}

WAVELENS_STAND_IN(void*, aligned_alloc, (size_t alignment, size_t size)) {
  return count_once(WAVELENS_CALL_SITE, size, [=] { return WAVELENS_NEXT(aligned_alloc)(alignment, size); });
}

WAVELENS_STAND_IN(void*, memalign, (size_t alignment, size_t size)) {
  return count_once(WAVELENS_CALL_SITE, size, [=] { return WAVELENS_NEXT(memalign)(alignment, size); });
}

WAVELENS_STAND_IN(void*, valloc, (size_t size)) {
  return count_once(WAVELENS_CALL_SITE, size, [=] { return WAVELENS_NEXT(valloc)(size); });
}

WAVELENS_STAND_IN(void*, pvalloc, (size_t size)) {
  return count_once(WAVELENS_CALL_SITE, size, [=] { return WAVELENS_NEXT(pvalloc)(size); });
}

WAVELENS_STAND_IN(int, posix_memalign, (void** block, size_t alignment, size_t size)) {
  int error = 0;
  count_once(WAVELENS_CALL_SITE, size, [&] {
    error = WAVELENS_NEXT(posix_memalign)(block, alignment, size);
    return error == 0 ? *block : nullptr;
  });
  return error;
}
