// What the runtime and the function tracer, which is preloaded beside it, offer each other.
#pragma once

#include <cstdint>

#include "format/ring.hpp"
#include "format/session.hpp"
#include "runtime/loader.hpp"
#include "unwind/table.hpp"

struct dl_phdr_info;

namespace wavelens::runtime {

struct Tracer {
  // A library is about to run its constructors.
  void (*notice)(const LoadedObject& object);
  void (*restart_in_child)();
  // See unwind::CodeMap.
  bool (*leave_detour)(uint64_t& pc, uint64_t& sp, bool& was_interrupted);
};

// None of these calls a function that could be traced.
struct TraceHost {
  const ring::Session* session;
  void (*attach)(const Tracer& tracer);
  // Null unless this very process is being recorded: it is not a child that got our memory unnoticed.
  ring::SegmentHeader* (*header)();
  bool (*send_ring)(long memory_fd);
  // These wait for the recorder. The first gives a descriptor of the module's plan, or a negative number if
  // it has none, and the second the number of a Python function, or 0 if that is not traced.
  long (*ask_for_plan)(const LoadedObject& object, bool is_late);
  uint32_t (*ask_for_number)(const void* code_object);
  // The minor version of the CPython that the object is, or 0.
  unsigned (*python_version_of)(const LoadedObject& object);

  int (*iterate_objects)(int (*)(dl_phdr_info*, size_t, void*), void*);
  bool (*find_object)(uint64_t address, LoadedObject& object);
  bool (*find_unwind_entry)(uint64_t address, unwind::Entry& entry);
};

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
[[gnu::visibility("hidden")]] inline constinit const Tracer* tracer = nullptr;

// The tracer's stand-in for a return address never stands for another.
inline uint64_t true_return_address(uint64_t word) {
  uint64_t sp = 0;
  bool was_interrupted = false;
  if (tracer != nullptr) tracer->leave_detour(word, sp, was_interrupted);
  return word;
}

}  // namespace wavelens::runtime
