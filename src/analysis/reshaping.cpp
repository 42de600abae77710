#include "analysis/reshaping.hpp"

#include <algorithm>

namespace wavelens::analysis {
namespace {

bool has(const std::vector<model::FunctionId>& functions, model::FunctionId function) {
  return std::find(functions.begin(), functions.end(), function) != functions.end();
}

}  // namespace

PathShaper::PathShaper(const model::CallPaths& paths, const Reshaping& reshaping)
    : paths_(paths), reshaping_(reshaping) {
  if (reshaping == Reshaping()) return;
  states_.resize(paths.nodes.size());
  for (size_t stack = 1; stack < states_.size(); ++stack)
    states_[stack] = state_after(paths.nodes[stack].parent, paths.nodes[stack].frame);
}

uint32_t PathShaper::state_after(model::StackId caller, model::FrameId frame) const {
  const uint32_t state = states_[caller];
  const model::FunctionId function = paths_.frames[frame].function;
  if (has(reshaping_.hide, function)) return kHidden;
  return state < reshaping_.focus.size() && reshaping_.focus[state] == function ? state + 1 : state;
}

bool PathShaper::keeps(const Weight& weight) const {
  return states_.empty() || state_after(weight.stack, weight.leaf) == reshaping_.focus.size();
}

bool PathShaper::shows(model::StackId caller, model::FrameId frame) const {
  return states_.empty() || (state_after(caller, frame) == reshaping_.focus.size() &&
                             !has(reshaping_.merge, paths_.frames[frame].function));
}

}  // namespace wavelens::analysis
