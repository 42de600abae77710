#include "record/gpu/causes.hpp"

#include <algorithm>

#include "format/gpu_names.hpp"

namespace wavelens::record {

void GpuCauses::add_graph_node(const ring::GpuGraphNode& node, KeptPath path) {
  graph_nodes_.set(node.node,
                   node.original != 0 ? graph_nodes_.get(node.original) : path_of_call(node.handoff, path));
}

KeptPath GpuCauses::path_of_call(uint64_t handoff, KeptPath own) {
  const KeptPath outer = handoff == 0 ? 0 : handoffs_.get(handoff);
  return outer == 0 ? own : join(outer, Joint::kWorker, own);
}

KeptPath GpuCauses::path_of_replay(uint64_t launch, uint64_t node) {
  const KeptPath outer = graph_launches_.get(launch);
  const KeptPath inner = graph_nodes_.get(node);
  return outer == 0 || inner == 0 ? 0 : join(outer, Joint::kCapture, inner);
}

// Of the inner path it leaves out what says nothing new: the start of a thread, or the callers that both
// share.
KeptPath GpuCauses::join(KeptPath outer, Joint joint, KeptPath inner) {
  constexpr size_t kThreadStartFrames = 2;  // clone and start_thread
  const auto [entry, is_new] = joined_.try_emplace({outer, joint, inner});
  if (!is_new) return entry->second;

  const Path frames = paths_.frames_of(inner);
  size_t first = frames.size() > kThreadStartFrames && !frames[0].is_label(format::kIncompleteStack)
                     ? kThreadStartFrames
                     : 0;
  if (joint == Joint::kCapture) {
    const Path others = paths_.frames_of(outer);
    first = std::mismatch(frames.begin(), frames.end(), others.begin(), others.end()).first - frames.begin();
  }
  KeptPath path = paths_.keep(
      outer, paths_.label(joint == Joint::kWorker ? format::label::kOnWorker : format::label::kCapturedBy));
  for (size_t i = first; i < frames.size(); ++i) path = paths_.keep(path, frames[i]);
  return entry->second = path;
}

}  // namespace wavelens::record
