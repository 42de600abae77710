#pragma once

#include <cstdint>
#include <vector>

#include "base/pair_ids.hpp"
#include "model/run.hpp"

namespace wavelens::analysis {

enum class PathId : uint32_t { kNone = 0 };

// The frames of a path that its user looks for. Each is 0 where there is none.
struct Landmarks {
  model::FrameId own = 0;     // the innermost of the user's Python, or else of the executable
  model::FrameId python = 0;  // the innermost of any Python, a library's included

  model::FrameId best() const { return own != 0 ? own : python; }
};

// Of frames that are in order from the root.
Landmarks landmarks_of(const model::Run& run, const std::vector<model::FrameId>& frames);

// Gives the same id to stacks that pass through the same functions, and through the same lines of their
// landmarks.
class PathTable {
 public:
  explicit PathTable(const model::Run& run) : run_(run) {}

  PathId of(model::StackId stack);
  // An id that stands for this stack alone.
  PathId exactly(model::StackId stack);
  // Otherwise the stacks of the path may differ in all lines but those of its landmarks.
  bool is_exact(PathId path) const { return steps_[stack_of(path)].exact_path == path; }

  model::StackId stack_of(PathId path) const { return stacks_[static_cast<size_t>(path)]; }
  PathId caller(PathId path) { return of(run_.paths.nodes[stack_of(path)].parent); }
  model::FrameId leaf(PathId path) const { return run_.paths.nodes[stack_of(path)].frame; }
  Landmarks landmarks(PathId path) const { return steps_[stack_of(path)].landmarks; }
  // From the root.
  std::vector<model::FrameId> frames(PathId path) const;

 private:
  struct Step {
    uint32_t functions = 0;  // an id for those from the root to here; 0 until it is known
    Landmarks landmarks;
    PathId path = PathId::kNone;
    PathId exact_path = PathId::kNone;
  };

  void find_steps(model::StackId stack);

  const model::Run& run_;
  std::vector<Step> steps_{Step{}};        // by stack
  std::vector<model::StackId> stacks_{0};  // by path: the first that was seen of it
  PairIds function_ids_;
  PairIds own_line_ids_;
  PairIds path_ids_;
  size_t function_id_count_ = 1;
  size_t own_line_id_count_ = 0;
};

}  // namespace wavelens::analysis
