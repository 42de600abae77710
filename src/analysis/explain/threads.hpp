// Each thread's time from its start to its end, without gaps or overlaps, and how the threads are related.
#pragma once

#include <vector>

#include "analysis/explain/events.hpp"
#include "analysis/explain/places.hpp"

namespace wavelens::analysis::explain {

struct Thread {
  TrackId track = 0;
  uint32_t process = 0;
  uint32_t family = 0;  // the process that all its relatives descend from; a rank begins a family
  bool is_main = false;
  Interval life;
  std::vector<Piece> pieces;  // in order
  double cpu_time = 0;
  double runnable_time = 0;
  Purposes purposes = 0;           // that any of its samples had
  Tally spinning;                  // the CPU time that it used while it waited
  std::vector<const Call*> calls;  // in order of time
  Interval launching;              // from the first GPU work that it submitted to the last
  int64_t warm_at = INT64_MIN;     // until when its GPU's libraries are taken to be setting themselves up

  bool is_worker_of_loader() const {
    constexpr Purposes kOfWorker = purpose::kServesBatches | purpose::kLoadsData;
    return is_main && launching.length() == 0 && (purposes & kOfWorker) == kOfWorker;
  }
  // The first piece that ends after the time.
  std::vector<Piece>::const_iterator first_after(int64_t ts) const;
};

// The graph must have the waits that spans tell of. It takes the events' samples.
std::vector<Thread> lay_out_threads(const model::Run& run, const Interval& window, const Places& places,
                                    const Graph& graph, Events& events);

// Leaves only each thread's own time in its pieces.
void remove_waits(const Graph& graph, Thread& thread);

}  // namespace wavelens::analysis::explain
