#include "record/seal/hits.hpp"

namespace wavelens::record {
namespace {

// From the number of events that end at each node.
std::vector<uint64_t> calls_by_location(const format::Batch& batch, std::vector<uint64_t> node_counts) {
  std::vector<uint64_t> calls(batch.locations.size());
  for (size_t i = batch.nodes.size(); i-- > 1;) {
    const format::StackId caller = batch.nodes[i].parent;
    node_counts[caller] += node_counts[i];
    if (caller != 0) calls[batch.nodes[caller].location] += node_counts[i];
  }
  return calls;
}

}  // namespace

uint64_t ModuleHits::samples() const {
  uint64_t total = 0;
  for (const auto& [address, count] : addresses) total += count;
  return total;
}

void add_hits(Hits& hits, const format::Batch& batch) {
  // A Python line is hot for the native code that it calls.
  std::vector<format::StackId> python_leaves(batch.nodes.size());
  for (format::StackId i = 1; i < batch.nodes.size(); ++i) {
    const bool is_python = batch.locations[batch.nodes[i].location].kind == format::LocationKind::kPython;
    python_leaves[i] = is_python ? i : python_leaves[batch.nodes[i].parent];
  }
  std::vector<uint64_t> leaf_counts(batch.locations.size());
  std::vector<uint64_t> node_counts(batch.nodes.size());
  const auto count_leaf = [&](format::StackId stack) {
    ++node_counts[stack];
    if (stack != 0) ++leaf_counts[batch.nodes[stack].location];
    if (python_leaves[stack] != 0) ++leaf_counts[batch.nodes[python_leaves[stack]].location];
  };
  for (const format::Sample& sample : batch.samples) count_leaf(sample.stack);
  for (const format::Span& span : batch.spans) count_leaf(span.stack);
  const std::vector<uint64_t> call_counts = calls_by_location(batch, std::move(node_counts));

  std::vector<ModuleHits*> modules;
  for (const format::Module& module : batch.modules) {
    const auto [entry, is_new] = hits.try_emplace(module.id);
    if (is_new) entry->second.module = module;
    modules.push_back(&entry->second);
  }
  for (size_t i = 0; i < batch.locations.size(); ++i) {
    const format::Location& location = batch.locations[i];
    if (location.kind != format::LocationKind::kCode && location.kind != format::LocationKind::kPython)
      continue;
    modules[location.module]->addresses[location.address] += leaf_counts[i];
    if (call_counts[i] != 0) modules[location.module]->calls[location.address] += call_counts[i];
  }
}

}  // namespace wavelens::record
