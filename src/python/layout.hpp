// Where CPython keeps what a stack walk needs. Each member is an offset in bytes, on a 64-bit machine.
#pragma once

#include <cstdint>

#include "unwind/memory.hpp"

namespace wavelens::python {

constexpr unsigned kOldestMinorVersion = 10;
constexpr unsigned kNewestMinorVersion = 14;

struct Layout {
  uint64_t first_interpreter = 0;  // in _PyRuntime

  struct {
    uint64_t next, first_thread;
  } interpreter{};

  struct {
    uint64_t next, pthread;
    uint64_t tid;         // since 3.13
    uint64_t frame;       // in 3.10, and since 3.13
    uint64_t activation;  // until 3.12
  } thread{};

  // Until 3.12, each call of the evaluation loop has such a record on the native stack.
  struct {
    uint64_t previous, frame;
  } activation{};

  struct {
    uint64_t previous, code, instruction;
    uint64_t entry_mark;  // the byte that says whether native code called here; since 3.11
    uint64_t code_copy;   // which of the code's per-thread copies is running; 0 if there are none
  } frame{};

  struct {
    uint64_t name, file, line_table, first_line, instructions, copies;
  } code{};

  uint64_t object_type = 0;

  struct {
    uint64_t size, data;
  } bytes{};

  struct {
    uint64_t length, state, ascii_data;
    unsigned kind_shift;  // of the bits in the state
  } text{};
};

// `runtime` is the address of _PyRuntime. False if the version is not one that is known.
bool find_layout(unwind::Memory& memory, uint64_t runtime, unsigned minor_version, Layout& layout);

}  // namespace wavelens::python
