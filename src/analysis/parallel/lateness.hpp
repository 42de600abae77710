#pragma once

#include <map>

#include "analysis/parallel/waits.hpp"

namespace wavelens::analysis {

// Tells what late threads were doing while others waited for them. Each of their samples counts once for
// every wait that it falls in, which adds up to the waits on average.
class Lateness {
 public:
  void add(model::TrackId late, int64_t start, int64_t length);
  // Each has a late thread's track and stack, and the waiting that it stands for.
  void charge(const Selection& selection, const std::function<void(const model::Sample&)>& visit);

 private:
  struct Stretch {
    int64_t start;
    int64_t end;
  };

  void drop_shortest();

  std::map<model::TrackId, std::vector<Stretch>> stretches_;
  size_t count_ = 0;
  int64_t shortest_ = 1;  // it rises to keep memory bounded
};

}  // namespace wavelens::analysis
