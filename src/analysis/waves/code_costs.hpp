#pragma once

#include <array>

#include "analysis/waves/wave_trace.hpp"

namespace wavelens::analysis::waves {

struct Costs {
  int64_t hits = 0;
  int64_t latency = 0;
  int64_t stall = 0;
  int64_t idle = 0;

  void add(const Step& step);
};

// How often one line waited for another's memory operation, and how long it stalled those times.
struct Dependency {
  uint32_t wait = 0;
  uint32_t operation = 0;
  int64_t count = 0;
  int64_t stall = 0;
};

// Sums steps, which may come in any order.
class CodeCosts {
 public:
  explicit CodeCosts(const WaveTrace& trace) : by_line(trace.lines().size()) {}

  void add(const Wave& wave, const Step& step);
  // A step that is not summed, but whose operation may be awaited by one that is.
  void add_earlier(const Wave& wave, const Step& step);
  std::vector<Dependency> dependencies() const;

  Costs total;
  std::vector<Costs> by_line;
  std::array<Costs, std::size(format::waves::kPipeNames)> by_pipe;

 private:
  using StepKey = std::pair<int64_t, int64_t>;  // wave and index

  std::vector<std::pair<StepKey, uint32_t>> operations_;   // the wait, and the operation's line
  std::map<StepKey, std::pair<uint32_t, int64_t>> waits_;  // its line and its stall
};

CodeCosts costs_in(const WaveTrace& trace, const Selection& selection);

// All lines of the kernels that have a hit, in order.
std::vector<uint32_t> listing_of(const WaveTrace& trace, const CodeCosts& costs);

}  // namespace wavelens::analysis::waves
