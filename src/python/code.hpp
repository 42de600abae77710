#pragma once

#include <cstddef>
#include <cstdint>

#include "format/ring_records.hpp"
#include "python/interpreter.hpp"

namespace wavelens::python {

// Tells a code object from every other, also from one that had its address before it. Never 0.
uint64_t identify_code(unwind::Memory& memory, const Interpreter& python, uint64_t code);

// The same from the object's own memory alone, which a successor may fill just as it did. 0 for a module's
// body, where that is likely.
uint64_t glance_at_code(unwind::Memory& memory, const Interpreter& python, uint64_t code);

// A code object's name, file and line table, as they are. Making sense of them is left to the recorder.
class CodeDescription {
 public:
  // What does not fit in `most_bytes` is cut off the line table.
  CodeDescription(unwind::Memory& memory, const Interpreter& python, uint64_t code, size_t most_bytes);

  ring::PythonCodeRecord record{};

  // Of what follows the record.
  size_t size() const { return size_t{record.name_bytes} + record.file_bytes + table_bytes_; }
  void copy_to(uint8_t* out) const;

 private:
  unwind::Memory& memory_;
  uint64_t name_ = 0;
  uint64_t file_ = 0;
  uint64_t table_ = 0;
  size_t table_bytes_ = 0;
};

}  // namespace wavelens::python
