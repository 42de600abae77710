#pragma once

#include <map>

#include "analysis/parallel/waits.hpp"

namespace wavelens::analysis {

// Traces long waits to the thread where the delay began. The one that came late may have been waiting for
// another rank meanwhile, or be a worker that was idle until its process gave it something to do.
class Delays {
 public:
  struct Delay {
    int64_t start;
    int64_t length;
    model::TrackId late;
  };

  explicit Delays(const model::Run& run);

  // False for one that is too short to be kept, which bounds the memory.
  bool add(const Wait& wait, bool is_wanted);
  // Each wanted one, with the thread where it began.
  void trace(const std::function<void(const Delay&, model::TrackId origin)>& visit);

 private:
  bool is_on_worker(model::StackId stack);
  model::TrackId origin_of(const Delay& delay) const;

  const model::Run& run_;
  std::map<uint32_t, model::TrackId> main_threads_;  // by process
  std::map<model::StackId, bool> worker_stacks_;
  std::map<model::TrackId, std::vector<Delay>> by_waiter_;
  std::vector<Delay> wanted_;
};

}  // namespace wavelens::analysis
