// The control-flow graph of a function, and its loops.
#pragma once

#include "binary/code/function_code.hpp"

namespace wavelens::binary {

struct FoundLoop {
  uint64_t header = 0;
  uint64_t parent = 0;  // the header of the loop round it, or 0
  // The conditional ways out in its own blocks, or with none all its ways out and back. Compilers give one of
  // them the line of the loop's statement.
  std::vector<uint64_t> branches;
  std::vector<uint64_t> exits_of_parent;  // those of its ways out that leave its parent too
  std::vector<uint64_t> body;             // some of its instructions, where they were asked for
};

// A loop that can be entered in several places has the first that is found as its header. Loops that share a
// header are one.
class LoopForest {
 public:
  explicit LoopForest(const FunctionCode& code);

  // The header of the innermost loop that holds the address, or 0.
  uint64_t loop_at(uint64_t address) const;
  // A few of the loop's instructions, evenly spread.
  std::vector<uint64_t> sample_of(uint64_t loop, const FunctionCode& code) const;
  const std::map<uint64_t, FoundLoop>& loops() const { return loops_; }
  // The calls in loops after which comes code that is reached in another way too. If such a call never
  // returns, a loop through it is none.
  const std::vector<size_t>& doubtful_calls() const { return doubtful_calls_; }

 private:
  std::vector<std::pair<uint64_t, uint64_t>> stretches_;  // each one's start and loop
  std::map<uint64_t, FoundLoop> loops_;
  std::vector<size_t> doubtful_calls_;
};

}  // namespace wavelens::binary
