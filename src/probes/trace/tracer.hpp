// The function tracer's parts. docs/architecture.md tells how they work together.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "format/call_records.hpp"
#include "runtime/trace_host.hpp"

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it is constinit where it is defined
extern "C" [[gnu::weak, gnu::visibility("default")]] const wavelens::runtime::TraceHost wavelens_trace_host;

namespace wavelens::trace {

using runtime::LoadedObject;

constexpr uint64_t kPageBytes = 4096;

inline const runtime::TraceHost& host() {
  return wavelens_trace_host;
}

inline void count_mishap(ring::Mishap mishap, uint64_t count = 1) {
  if (ring::SegmentHeader* header = host().header()) header->mishaps[static_cast<size_t>(mishap)] += count;
}

// Held briefly, by a thread that no traced signal handler can interrupt. A child of fork finds it free.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();
};

enum class Moment : uint8_t {
  kStart,
  kStartAmongThreads,  // an instrumented library brought the tracer, and any other may be running
  kLoading,
};

// In rings.cpp.

void prepare_rings();
void restart_rings_in_child();
// For entries and exits that are reported by a call.
void write_entry(ring::CallStep kind, uint32_t function, uint64_t place);
void write_exit(ring::CallStep kind, uint32_t function, uint64_t place);

// In sites.cpp and modules.cpp. See unwind::CodeMap::leave_detour.

bool leave_stub(uint64_t& pc, uint64_t& sp, bool& was_interrupted);
bool leave_trampoline(uint64_t& pc, uint64_t& sp, bool& was_interrupted);

// In sites.cpp.

void notice_unwinder(const LoadedObject& object, Moment moment);

// In modules.cpp.

// Returns whether it patched a function that the user chose. Calls must not overlap.
bool trace_module(const LoadedObject& object, Moment moment);
// Since it was last loaded.
bool is_patched(const LoadedObject& object);
// Null unless it is to be traced through the compiler's hooks.
const ring::HookedFunction* hooked_function_at(uint64_t address);

// In compiler_hooks.cpp.

// False if the program has hooks of its own, which its code calls instead of ours.
bool receives_compiler_hooks();

// In python.cpp.

// Does nothing unless the object is an interpreter.
void notice_python(const LoadedObject& object, bool has_traced_functions);

}  // namespace wavelens::trace
