#pragma once

#include "analysis/timeline/timeline.hpp"

namespace wavelens::analysis::timeline {

constexpr size_t kMostHeldItems = size_t{4} << 20;

// Adds the run's strips to `file`, and shows its progress. Events beyond `most_held` wait in `spill`.
Contents build_timeline(const model::Run& run, IndexFile& file, IndexFile& spill,
                        size_t most_held = kMostHeldItems);

}  // namespace wavelens::analysis::timeline
