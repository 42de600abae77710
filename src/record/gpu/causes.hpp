#pragma once

#include <map>
#include <tuple>

#include "base/recent_map.hpp"
#include "format/gpu_records.hpp"
#include "record/paths.hpp"

namespace wavelens::record {

// The call paths of GPU work that has more than one cause: a call made for another thread, or a graph's node,
// which one call captured and another replayed. Causes must be told before their effects.
class GpuCauses {
 public:
  explicit GpuCauses(Paths& paths) : paths_(paths) {}

  void add_handoff(uint64_t link, KeptPath path) { handoffs_.set(link, path); }
  void add_graph_node(const ring::GpuGraphNode& node, KeptPath path);
  void add_graph_launch(uint64_t link, KeptPath path) { graph_launches_.set(link, path); }

  KeptPath path_of_call(uint64_t handoff, KeptPath own);
  // 0 unless both causes are known.
  KeptPath path_of_replay(uint64_t launch, uint64_t node);

 private:
  enum class Joint { kWorker, kCapture };

  KeptPath join(KeptPath outer, Joint joint, KeptPath inner);

  Paths& paths_;
  RecentMap<KeptPath> handoffs_{1024};
  RecentMap<KeptPath> graph_launches_{size_t{1} << 16};
  RecentMap<KeptPath> graph_nodes_{size_t{1} << 20};
  std::map<std::tuple<KeptPath, Joint, KeptPath>, KeptPath> joined_;
};

}  // namespace wavelens::record
