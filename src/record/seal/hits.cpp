#include "record/seal/hits.hpp"

namespace wavelens::record {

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
  const auto count_leaf = [&](format::StackId stack) {
    if (stack != 0) ++leaf_counts[batch.nodes[stack].location];
    if (python_leaves[stack] != 0) ++leaf_counts[batch.nodes[python_leaves[stack]].location];
  };
  for (const format::Sample& sample : batch.samples) count_leaf(sample.stack);
  for (const format::Span& span : batch.spans) count_leaf(span.stack);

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
  }
}

}  // namespace wavelens::record
