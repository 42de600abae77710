#include "record/seal/hits.hpp"

namespace wavelens::record {

void add_hits(Hits& hits, const format::Batch& batch) {
  std::vector<uint64_t> leaf_counts(batch.locations.size());
  const auto count_leaf = [&](format::StackId stack) {
    if (stack != 0) ++leaf_counts[batch.nodes[stack].location];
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
    if (location.kind != format::LocationKind::kCode) continue;
    modules[location.module]->addresses[location.address] += leaf_counts[i];
  }
}

}  // namespace wavelens::record
