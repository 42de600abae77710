// The functions that -finstrument-functions has every function call, inlined ones too.

#include <dlfcn.h>

#include "probes/trace/tracer.hpp"

namespace wavelens::trace {
namespace {

using Hook = void (*)(void* function, void* caller);

// A library of the program's may have hooks too. The C library's do nothing.
Hook next_entry = nullptr;
Hook next_exit = nullptr;

[[gnu::constructor]] void find_next_hooks() {
  next_entry = reinterpret_cast<Hook>(dlsym(RTLD_NEXT, "__cyg_profile_func_enter"));
  next_exit = reinterpret_cast<Hook>(dlsym(RTLD_NEXT, "__cyg_profile_func_exit"));
  dlerror();
}

// The hook's frame begins with its caller's frame pointer. On ppc64le it begins with that one's stack
// pointer, which leads on to the end of its frame.
uint64_t callers_frame_pointer(const void* frame) {
  const uint64_t first = *static_cast<const uint64_t*>(frame);
  return processor::kElfMachine == EM_PPC64 ? *reinterpret_cast<const uint64_t*>(first) : first;
}

void enter(const ring::HookedFunction& hooked, const void* return_address, uint64_t fp, const void* sp) {
  if (reinterpret_cast<uint64_t>(return_address) != hooked.address + hooked.entered_at)
    return write_entry(ring::CallStep::kLooseEnter, hooked.function, 0);
  const uint64_t end =
      (hooked.is_from_frame_pointer ? fp : reinterpret_cast<uint64_t>(sp)) + hooked.frame_end_offset;
  write_entry(ring::CallStep::kHookEnter, hooked.function, end - sizeof(uint64_t));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __cyg_profile_func_enter(void* function, void* caller) {
  if (const auto* hooked = hooked_function_at(reinterpret_cast<uint64_t>(function))) {
    enter(*hooked, __builtin_return_address(0), callers_frame_pointer(__builtin_frame_address(0)),
          __builtin_dwarf_cfa());
  }
  if (next_entry != nullptr) next_entry(function, caller);
}

extern "C" [[gnu::visibility("default")]] void __cyg_profile_func_exit(void* function, void* caller) {
  if (const auto* hooked = hooked_function_at(reinterpret_cast<uint64_t>(function)))
    write_exit(ring::CallStep::kHookExit, hooked->function,
               reinterpret_cast<uint64_t>(__builtin_dwarf_cfa()));
  if (next_exit != nullptr) next_exit(function, caller);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// The address of an exported function is that of whichever definition the loader found first.
bool receives_compiler_hooks() {
  LoadedObject own;
  return host().find_object(reinterpret_cast<uint64_t>(&find_next_hooks), own) &&
         own.has_code_at(reinterpret_cast<uint64_t>(&__cyg_profile_func_enter));
}

}  // namespace wavelens::trace
