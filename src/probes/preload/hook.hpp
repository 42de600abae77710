// What the preloaded probes share: defining a hook, finding the function behind it, and reaching the runtime.
#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/probe_host.hpp"

// Defines the symbol `name`. Its C++ name is another, since libc's headers rename some functions and define
// others inline.
#define WAVELENS_STAND_IN(Result, name, parameters)                                       \
  extern "C" [[gnu::visibility("default")]] Result hook_##name parameters __asm__(#name); \
  Result hook_##name parameters

// The function that the hook `name` stands in front of, or null if there is none. Not for use in a template
// or an inline function, whose variables would not go into the section.
#define WAVELENS_NEXT(name, ...)                                                                      \
  __extension__({                                                                                     \
    [[gnu::section("wavelens_next"),                                                                  \
      gnu::used]] static constinit wavelens::preload::NextFunction next_function{#name, __VA_ARGS__}; \
    reinterpret_cast<decltype(&hook_##name)>(next_function.get());                                    \
  })

// Only for the body of a hook.
#define WAVELENS_CALL_SITE (wavelens::runtime::site_of(__builtin_frame_address(0)))

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it is only declared
extern "C" [[gnu::weak, gnu::visibility("default")]] const wavelens::runtime::ProbeHost wavelens_probe_host;

namespace wavelens::preload {

enum class Lookup : uint8_t {
  kPlain,
  kBasic,      // the lookup may itself call it, and it then does nothing and returns 0
  kCondition,  // glibc also has an older function of that name, for another layout
};

struct alignas(32) NextFunction {
  const char* name;
  Lookup lookup = Lookup::kPlain;
  std::atomic<bool> is_known = false;
  std::atomic<void*> address = nullptr;

  void* get() {
    void* known = address.load(std::memory_order_relaxed);
    return __builtin_expect(known != nullptr, 1) ? known : find();
  }
  // The first call looks up all of this library's, so that no later hook disturbs dlerror or enters the
  // loader.
  [[gnu::cold]] void* find();
};

// Null if the runtime is not loaded.
inline const runtime::ProbeHost* host() {
  return &wavelens_probe_host;
}

// All zero until the runtime has started.
inline const ring::Session& session() {
  static constexpr ring::Session kNone;
  return host() != nullptr ? *host()->session : kNone;
}

inline uint64_t now() {
  return read_ticks(host()->session->tick_source);
}

inline uint64_t now_in_order() {
  return runtime::read_ticks_in_order(host()->session->tick_source);
}

// While one lives, what this thread does is the probe's own doing and is not recorded. It keeps errno.
class OwnWork {
 public:
  OwnWork();
  OwnWork(const OwnWork&) = delete;
  OwnWork& operator=(const OwnWork&) = delete;
  ~OwnWork();

 private:
  int saved_errno_;
  bool was_quiet_;
};

}  // namespace wavelens::preload
