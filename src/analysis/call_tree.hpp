#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/profile.hpp"
#include "analysis/reshaping.hpp"

namespace wavelens::analysis {

// Says which frames are the same to a view: those of one function, say, or of one line.
struct FrameKeys {
  std::vector<uint32_t> of_frame;
  size_t count = 0;  // every key is below it
};

FrameKeys keys_by_function(const model::CallPaths& paths);
FrameKeys keys_by_line(const model::CallPaths& paths);

enum class Recursion {
  kKeep,
  kMerge,  // a frame directly below one with the same key joins it
};

// The paths of a profile, merged where their keys are equal.
struct CallTree {
  static constexpr uint32_t kLeftOut = UINT32_MAX;

  struct Node {
    uint32_t parent = 0;
    uint32_t end = 0;  // its descendants are the nodes after it and before this one
    uint32_t key = 0;
    model::FrameId frame = 0;  // one of those merged: an inlined one only if all are
    uint32_t recursion = 1;    // the most frames of one path that were merged into it
    int64_t exclusive = 0;
    int64_t inclusive = 0;
  };

  std::vector<Node> nodes;               // depth first, from a root that stands for the whole profile
  std::vector<uint32_t> node_of_weight;  // where each of the profile's weights ends, or kLeftOut
  size_t key_count = 0;
};

CallTree make_call_tree(const model::CallPaths& paths, const Profile& profile, const FrameKeys& keys,
                        Recursion recursion, const Reshaping& reshaping = {});

struct NodeSums {
  int64_t exclusive = 0;
  int64_t inclusive = 0;  // a node that lies below another of them adds nothing

  // The nodes must come in depth-first order.
  void add(const CallTree& tree, uint32_t node);

 private:
  uint32_t counted_until_ = 0;
};

NodeSums sum_nodes(const CallTree& tree, std::span<const uint32_t> nodes);

// Keeps in `chosen` the better frame to stand for both.
void choose_frame(const model::CallPaths& paths, model::FrameId& chosen, model::FrameId other);

}  // namespace wavelens::analysis
