#include "python/interpreter.hpp"

#include "python/exports.hpp"

namespace wavelens::python {
namespace {

// Py_Version came with 3.11, and PyIter_Send with 3.10.
uint32_t version_of(unwind::Memory& memory, const Exports& exports) {
  constexpr uint32_t kVersion310 = 0x030A00F0;
  if (const uint64_t number = exports.find("Py_Version").address) return peek<uint32_t>(memory, number);
  return exports.find("PyIter_Send").address != 0 ? kVersion310 : Interpreter::kUnnumbered;
}

}  // namespace

bool find_interpreter(unwind::Memory& memory, uint64_t bias, uint64_t dynamic, Interpreter& interpreter) {
  const Exports exports(memory, bias, dynamic);
  const uint64_t evaluation_loop = exports.find("PyEval_EvalFrameEx").address;
  if (evaluation_loop == 0) return false;
  const Exports::Symbol runtime = exports.find("_PyRuntime");
  interpreter = {evaluation_loop, runtime.address, runtime.size, version_of(memory, exports)};
  interpreter.get_thread_state = exports.find("PyGILState_GetThisThreadState").address;
  interpreter.is_finalizing =
      exports.find(interpreter.minor_version() >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing").address;
  interpreter.is_known =
      interpreter.version >> 24 == 3 && runtime.address != 0 &&
      find_layout(memory, runtime.address, interpreter.minor_version(), interpreter.layout);
  return true;
}

bool has_subinterpreters(unwind::Memory& memory, const Interpreter& python) {
  const uint64_t first = peek(memory, python.runtime + python.layout.first_interpreter);
  return first != 0 && peek(memory, first + python.layout.interpreter.next) != 0;
}

}  // namespace wavelens::python
