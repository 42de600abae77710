// What sealing adds to a recording: the names, lines, source and code of one module.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "format/vocabulary.hpp"

namespace wavelens::format {

// A function's machine code. It also names addresses that were first hit after the last sealing.
struct FunctionRange {
  uint64_t start = 0;
  uint64_t size = 0;
  StringId name = 0;  // demangled
};

// One frame at an address. The rows of an address are adjacent: first the function that holds the code, then
// those inlined into it, outermost first. Each line is where that frame was: a call, or in the last the code.
struct AddressFrame {
  uint64_t address = 0;
  StringId function = 0;  // demangled
  StringId file = 0;
  uint32_t line = 0;  // 0 if unknown
};

struct SourceFile {
  std::string path;  // as in AddressFrame::file
  std::string text;
};

struct MachineCode {
  uint64_t address = 0;
  std::string bytes;
};

// The content of one chunk of a module's names file. What a later chunk says of an address replaces what an
// earlier one said.
struct Names {
  std::vector<std::string> strings{""};
  std::vector<FunctionRange> functions;
  std::vector<AddressFrame> frames;
  std::vector<SourceFile> sources;
  std::vector<MachineCode> code;
  std::vector<Fact> facts;
};

}  // namespace wavelens::format
