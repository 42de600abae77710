// operator new and operator delete, under their mangled names. There are three cases:
// - The next one is part of the allocator, as with jemalloc. It may call no other hook, so it is counted
// here.
// - It is another, as in libstdc++. Its memory is counted where it gets that, under the caller of the
// operator.
// - There is none, because a program in C has loaded C++ for one plug-in only. This does what libstdc++
// would.

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>

#include "probes/heap/tracking.hpp"
#include "unwind/arch.hpp"

using namespace wavelens::heap;

// The ones that the program would call, which may be in its executable.
void* first_new(size_t) __asm__("_Znwm");
void* first_aligned_new(size_t, size_t) __asm__("_ZnwmSt11align_val_t");
void first_delete(void*) __asm__("_ZdlPv");
void first_aligned_delete(void*, size_t) __asm__("_ZdlPvSt11align_val_t");

namespace {

template <class Next, class StandIn, class... Rest>
void* allocate(CallSite site, Next next, StandIn stand_in, size_t size, Rest... rest) {
  if (is_in_allocator(reinterpret_cast<const void*>(next)))
    return count_once(site, size, [=] { return next(size, rest...); });
  if (this_thread.outer_site == nullptr) this_thread.outer_site = site;
  void* block = next != nullptr ? next(size, rest...) : stand_in();
  this_thread.outer_site = nullptr;
  return block;
}

template <class Next, class StandIn, class... Rest>
void release(Next next, StandIn stand_in, void* block, Rest... rest) {
  if (next == nullptr) return stand_in();
  if (is_in_allocator(reinterpret_cast<const void*>(next))) note_release(block);
  next(block, rest...);
}

void* try_allocating(size_t size, size_t alignment) {
  size = std::max<size_t>(size, 1);
  if (alignment == 0) return std::malloc(size);
  void* block = nullptr;
  return posix_memalign(&block, std::max(alignment, sizeof block), size) == 0 ? block : nullptr;
}

// Only the plug-in's own C++ library can run its handler and throw its exception.
template <class... Arguments>
void* leave_to_callers_library(CallSite site, const char* name, Arguments... arguments) {
  Dl_info caller{};
  void* function = nullptr;
  if (dladdr(reinterpret_cast<const void*>(wavelens::unwind::arch::without_signature(*site)), &caller) != 0 &&
      !is_this_library(caller)) {
    if (void* library = dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) {
      function = dlsym(library, name);
      dlclose(library);
    }
  }
  for (const char* usual : {"libstdc++.so.6", "libc++.so.1"}) {
    if (function != nullptr) break;
    if (void* library = dlopen(usual, RTLD_LAZY | RTLD_NOLOAD)) function = dlsym(library, name);
  }
  if (function == nullptr) std::abort();  // as an exception that nothing can catch would
  return reinterpret_cast<void* (*)(Arguments...)>(function)(arguments...);
}

template <class... Alignment>
void* allocate_or_throw(const char* name, size_t size, Alignment... alignment) {
  const CallSite site = this_thread.outer_site;
  void* block = try_allocating(size, (alignment + ... + 0));
  return block != nullptr ? block : leave_to_callers_library(site, name, size, alignment...);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define LIST(...) __VA_ARGS__
#define NEW(name, parameters, arguments, otherwise)                                          \
  WAVELENS_STAND_IN(void*, name, parameters) {                                               \
    return allocate(                                                                         \
        WAVELENS_CALL_SITE, WAVELENS_NEXT(name), [=] { return otherwise; }, LIST arguments); \
  }
#define DELETE(name, parameters, arguments, otherwise)            \
  WAVELENS_STAND_IN(void, name, parameters) {                     \
    release(                                                      \
        WAVELENS_NEXT(name), [=] { otherwise; }, LIST arguments); \
  }
// NOLINTEND(bugprone-macro-parentheses)

using NoThrow = const void*;

// clang-format off
NEW(_Znwm, (size_t size), (size), allocate_or_throw("_Znwm", size))
NEW(_Znam, (size_t size), (size), first_new(size))
NEW(_ZnwmRKSt9nothrow_t, (size_t size, NoThrow tag), (size, tag), try_allocating(size, 0))
NEW(_ZnamRKSt9nothrow_t, (size_t size, NoThrow tag), (size, tag), try_allocating(size, 0))
NEW(_ZnwmSt11align_val_t, (size_t size, size_t align), (size, align),
    allocate_or_throw("_ZnwmSt11align_val_t", size, align))
NEW(_ZnamSt11align_val_t, (size_t size, size_t align), (size, align), first_aligned_new(size, align))
NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, (size_t size, size_t align, NoThrow tag), (size, align, tag), try_allocating(size, align))
NEW(_ZnamSt11align_val_tRKSt9nothrow_t, (size_t size, size_t align, NoThrow tag), (size, align, tag), try_allocating(size, align))

DELETE(_ZdlPv, (void* block), (block), std::free(block))
DELETE(_ZdaPv, (void* block), (block), first_delete(block))
DELETE(_ZdlPvm, (void* block, size_t size), (block, size), first_delete(block))
DELETE(_ZdaPvm, (void* block, size_t size), (block, size), first_delete(block))
DELETE(_ZdlPvRKSt9nothrow_t, (void* block, NoThrow tag), (block, tag), first_delete(block))
DELETE(_ZdaPvRKSt9nothrow_t, (void* block, NoThrow tag), (block, tag), first_delete(block))
DELETE(_ZdlPvSt11align_val_t, (void* block, size_t align), (block, align), std::free(block))
DELETE(_ZdaPvSt11align_val_t, (void* block, size_t align), (block, align), first_aligned_delete(block, align))
DELETE(_ZdlPvmSt11align_val_t, (void* block, size_t size, size_t align), (block, size, align), first_aligned_delete(block, align))
DELETE(_ZdaPvmSt11align_val_t, (void* block, size_t size, size_t align), (block, size, align), first_aligned_delete(block, align))
DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t, (void* block, size_t align, NoThrow tag), (block, align, tag),
       first_aligned_delete(block, align))
DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t, (void* block, size_t align, NoThrow tag), (block, align, tag),
       first_aligned_delete(block, align))
// clang-format on
