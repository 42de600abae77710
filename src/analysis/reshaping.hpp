#pragma once

#include <vector>

#include "analysis/profile.hpp"

namespace wavelens::analysis {

struct Reshaping {
  // Only paths through these, in this order, stay. They begin where they first reach the last of them.
  std::vector<model::FunctionId> focus;
  std::vector<model::FunctionId> merge;  // their frames go, and their own cost becomes their callers'
  std::vector<model::FunctionId> hide;   // paths through them go, with their cost
  bool shows_loops = false;  // as nodes below their functions; only a top-down tree makes sense so

  bool operator==(const Reshaping&) const = default;
};

// Says what a reshaping leaves of each path. Both arguments must outlive it.
class PathShaper {
 public:
  PathShaper(const model::CallPaths& paths, const Reshaping& reshaping);

  bool keeps(const Weight& weight) const;
  bool shows(model::StackId caller, model::FrameId frame) const;

 private:
  // How many of the focus a path has passed, or this.
  static constexpr uint32_t kHidden = UINT32_MAX;

  uint32_t state_after(model::StackId caller, model::FrameId frame) const;

  const model::CallPaths& paths_;
  const Reshaping& reshaping_;
  std::vector<uint32_t> states_;  // by stack; empty if nothing is reshaped
};

}  // namespace wavelens::analysis
