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

// As __builtin_frame_address(0) gives it.
struct HookFrame {
  uint64_t callers_frame_pointer;
  uint64_t return_address;

  uint64_t callers_stack_pointer() const { return reinterpret_cast<uint64_t>(this + 1); }
};

void enter(const ring::HookedFunction& hooked, const HookFrame& frame) {
  if (frame.return_address != hooked.address + hooked.entered_at)
    return write_entry(ring::CallStep::kLooseEnter, hooked.function, 0);
  const uint64_t base =
      hooked.is_from_frame_pointer ? frame.callers_frame_pointer : frame.callers_stack_pointer();
  write_entry(ring::CallStep::kHookEnter, hooked.function, base + hooked.return_address_offset);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __cyg_profile_func_enter(void* function, void* caller) {
  const auto* frame = static_cast<const HookFrame*>(__builtin_frame_address(0));
  if (const auto* hooked = hooked_function_at(reinterpret_cast<uint64_t>(function))) enter(*hooked, *frame);
  if (next_entry != nullptr) next_entry(function, caller);
}

extern "C" [[gnu::visibility("default")]] void __cyg_profile_func_exit(void* function, void* caller) {
  const auto* frame = static_cast<const HookFrame*>(__builtin_frame_address(0));
  if (const auto* hooked = hooked_function_at(reinterpret_cast<uint64_t>(function)))
    write_exit(ring::CallStep::kHookExit, hooked->function, frame->callers_stack_pointer());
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
