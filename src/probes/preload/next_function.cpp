#include <dlfcn.h>

#include <cerrno>

#include "probes/preload/hook.hpp"

#pragma weak dlvsym  // musl has none

// The linker defines these around the section.
extern "C" wavelens::preload::NextFunction first_next_function[] __asm__("__start_wavelens_next");
extern "C" wavelens::preload::NextFunction last_next_function[] __asm__("__stop_wavelens_next");
__asm__(".hidden __start_wavelens_next, __stop_wavelens_next");

namespace wavelens::preload {
namespace {

thread_local volatile bool is_looking_up;

long do_nothing() {
  return 0;
}

// dlvsym alone would pass over a sanitizer's function, and dlsym alone may give the oldest version.
void look_up(NextFunction& next) {
  if (next.is_known.load(std::memory_order_acquire)) return;
  void* address = dlsym(RTLD_NEXT, next.name);
  if (next.lookup == Lookup::kCondition && dlvsym != nullptr &&
      address == dlvsym(RTLD_NEXT, next.name, "GLIBC_2.2.5"))
    address = dlvsym(RTLD_NEXT, next.name, "GLIBC_2.3.2");
  next.address.store(address, std::memory_order_relaxed);
  next.is_known.store(true, std::memory_order_release);
  // The program must not find our error there. The second call frees its text.
  if (address == nullptr && dlerror() != nullptr) dlerror();
}

// A lookup that fails allocates its message, so the allocator and its locks come first.
[[gnu::constructor]] void look_up_all() {
  const OwnWork own_work;
  const std::span all(first_next_function, last_next_function);
  is_looking_up = true;
  for (NextFunction& next : all) {
    if (next.lookup == Lookup::kBasic) look_up(next);
  }
  for (NextFunction& next : all) look_up(next);
  is_looking_up = false;
}

}  // namespace

void* NextFunction::find() {
  if (is_known.load(std::memory_order_acquire)) return address;
  if (!is_looking_up) {
    look_up_all();
  } else if (lookup == Lookup::kBasic) {
    return reinterpret_cast<void*>(do_nothing);
  } else {
    look_up(*this);
  }
  return address;
}

OwnWork::OwnWork() : saved_errno_(errno), was_quiet_(host() != nullptr && host()->set_quiet(true)) {}

OwnWork::~OwnWork() {
  if (host() != nullptr) host()->set_quiet(was_quiet_);
  errno = saved_errno_;
}

}  // namespace wavelens::preload
