// One function's instructions, loops and source lines, with their costs. It is the same for every processor,
// and for other tools' files.
#pragma once

#include <string>
#include <vector>

#include "format/names.hpp"
#include "model/run.hpp"

namespace wavelens::analysis {

// Its text belongs to the run.
struct CodeFunction {
  std::string_view name;
  std::string_view module;
  std::string_view metric;  // its main one
  int64_t value = 0;        // of that, in its own instructions
  int64_t whole = 0;        // of that, on all CPUs, or on all GPUs
  bool is_gpu = false;
  std::vector<std::string_view> inlined;  // the functions in it that have a cost
};

// Those that were hit, or that called one that was: the largest share first. `metric` is for CPU code, and
// for a GPU's if that has it.
std::vector<CodeFunction> code_functions(const model::Run& run, std::string_view metric);

struct Listing {
  static constexpr int32_t kNone = -1;
  static constexpr int32_t kMostLanes = 6;

  struct Metric {
    std::string_view name;
    std::string_view unit;
  };

  struct Costs {
    std::vector<int64_t> own;  // by metric
    int64_t in_calls = 0;      // of the first metric, in what it called

    void add(const Costs& other);
  };

  struct Line {
    std::string_view function;
    std::string_view file;
    uint32_t number = 0;
    std::string_view text;
    Costs costs;              // with what is inlined there
    int32_t hottest = kNone;  // instruction
  };

  struct Loop {
    uint64_t header = 0;
    int32_t parent = kNone;
    int32_t depth = 0;
    std::string name;
    std::string_view file;
    uint32_t line = 0;
    int64_t instructions = 0;
    Costs costs;  // with the loops in it
  };

  struct Instruction {
    int64_t address = -1;
    std::string text;  // empty if the code is not at hand
    format::ControlFlow flow = format::ControlFlow::kNext;
    int32_t target = kNone;  // instruction
    int32_t lane = kNone;    // of its arrow, from the innermost; arrows in one lane do not touch
    int32_t loop = kNone;
    std::vector<int32_t> lines;  // the function's own, and then those inlined
    Costs costs;
  };

  // The metric of the reason for which it stalled most, if any.
  int32_t main_stall(const Costs& costs) const;

  CodeFunction function;
  std::vector<Metric> metrics;  // the main one first
  Costs total;
  std::vector<Instruction> instructions;  // by address
  std::vector<Loop> loops;                // each followed by those in it
  std::vector<Line> lines;                // by file, the costliest first, and by number
  std::vector<std::string> notes;         // what is missing, and how to get it
};

Listing make_listing(const model::Run& run, const CodeFunction& function);

// Whether the text is the function's name, with or without its parameters and return type.
bool is_name_of(std::string_view function, std::string_view text);

}  // namespace wavelens::analysis
