// The dependencies of a run, by where they come from.
#pragma once

#include "analysis/explain/threads.hpp"

namespace wavelens::analysis::explain {

// Launches, waits for a device, and waits of one queue for another. It sets when each work was ready.
void tie_gpu_work(const model::Run& run, const Interval& window, Events& events, Graph& graph);

// Locks, messages and barriers, as their spans tell of them.
void tie_spans(const model::Run& run, const Interval& window, const Places& places, Events& events,
               Graph& graph);

// The starts of threads, and the waits among them that only samples saw. The pieces must be free of the waits
// that the graph has so far.
void tie_threads(const model::Run& run, const Places& places, const std::vector<Thread>& threads,
                 Graph& graph);

}  // namespace wavelens::analysis::explain
