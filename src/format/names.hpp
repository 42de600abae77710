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
  uint64_t loop = 0;  // in an address's first row: the header of the innermost loop that it is in, or 0
};

struct Loop {
  uint64_t header = 0;  // the address through which each round goes
  uint64_t parent = 0;  // the header of the loop round it, or 0
  // Where it is written: in which of an address's frames, counted from the outermost, and at what line.
  uint32_t frame = 0;
  StringId file = 0;
  uint32_t line = 0;
};

// Where an instruction leads.
enum class ControlFlow : uint8_t {
  kNext = 0,
  kJump = 1,
  kBranch = 2,  // to its target, or on
  kCall = 3,
  kIndirectJump = 4,
  kReturn = 5,
  kMayReturn = 6,  // or go on
  kTrap = 7,
};

// A GPU's disassembler is seldom where a recording is read, so its words are kept.
struct Disassembly {
  uint64_t address = 0;
  uint32_t size = 0;
  ControlFlow flow = ControlFlow::kNext;
  uint64_t target = 0;  // 0 if it has none that is fixed
  std::string text;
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
  std::vector<Loop> loops;
  std::vector<Disassembly> disassembly;  // of whole functions, by address
  std::vector<Fact> facts;
};

}  // namespace wavelens::format
