#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "format/name_index.hpp"
#include "import/trace/trace.hpp"
#include "import/waves/records.hpp"

namespace wavelens::importers::waves {

// The machine code of one dispatch, with what each instruction cost.
class Listing {
 public:
  struct Costs {  // each is -1 if it is not known
    int64_t hits = 0;
    int64_t latency = 0;
    int64_t stall = 0;
    int64_t idle = 0;
  };
  struct Line {
    CodeAddress place;
    StringId text = 0;
    Frame innermost;
    StringId function = 0;
    StackId stack = 0;
    Costs costs;
  };

  explicit Listing(Trace& trace) : trace_(trace) {}

  // A function holds the lines from there on that are added later.
  void add_function(CodeAddress start, std::string_view name);
  // `source` is like "a.h:3 -> b.cpp:7", from the innermost inlined line outwards.
  uint32_t add_line(CodeAddress place, std::string_view text, std::string_view source);
  // From the outermost frame.
  uint32_t add_line(CodeAddress place, std::string_view text, std::span<const format::NamedFrame> frames);
  // The one that stands for all instructions of which the code is missing.
  uint32_t unknown_line();

  StringId function_at(CodeAddress place) const;
  Line& operator[](uint32_t line) { return lines_[line]; }
  size_t size() const { return lines_.size(); }

  void write_metric(ProcessId process, uint32_t line, std::string_view metric, int64_t value);
  void write_costs(ProcessId process);

 private:
  Trace& trace_;
  std::map<CodeAddress, StringId> functions_;
  std::vector<Line> lines_;
  std::optional<uint32_t> unknown_line_;
};

}  // namespace wavelens::importers::waves
