// CPython as seen through a memory reader, from inside its process or from outside. Like the unwinder, all of
// this folder takes no lock, allocates nothing, and trusts nothing that it reads.
#pragma once

#include <cstdint>

#include "python/layout.hpp"
#include "python/peek.hpp"

namespace wavelens::python {

struct Interpreter {
  uint64_t evaluation_loop = 0;  // an address in the module's code
  uint64_t runtime = 0;          // _PyRuntime, which also holds the main interpreter's GIL
  uint64_t runtime_size = 0;
  uint32_t version = 0;  // as sys.hexversion; kUnnumbered before 3.10
  bool is_known = false;
  Layout layout;
  // Two functions that a thread in the process may call without the GIL.
  uint64_t get_thread_state = 0;
  uint64_t is_finalizing = 0;

  static constexpr uint32_t kUnnumbered = 1;

  unsigned minor_version() const { return version >> 16 & 0xFF; }
};

// Whether the loaded module is CPython, of any version.
bool find_interpreter(unwind::Memory& memory, uint64_t bias, uint64_t dynamic, Interpreter& interpreter);

// Calls visit(address) for each thread state, until it returns false. Newer interpreters come first, so a
// thread that has called into a subinterpreter has its innermost state first.
template <class Visitor>
void for_each_thread_state(unwind::Memory& memory, const Interpreter& python, Visitor&& visit) {
  const Layout& layout = python.layout;
  LoopGuard interpreters;
  for (uint64_t interpreter = peek(memory, python.runtime + layout.first_interpreter);
       interpreters.admits(interpreter); interpreter = peek(memory, interpreter + layout.interpreter.next)) {
    LoopGuard threads;
    for (uint64_t state = peek(memory, interpreter + layout.interpreter.first_thread); threads.admits(state);
         state = peek(memory, state + layout.thread.next)) {
      if (!visit(state)) return;
    }
  }
}

bool has_subinterpreters(unwind::Memory& memory, const Interpreter& python);

}  // namespace wavelens::python
