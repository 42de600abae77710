#pragma once

#include <map>
#include <random>
#include <string>

#include "record/causal/place_book.hpp"

namespace wavelens::record {

// How many experiments there have been, by the name of their place and their speed-up.
using Tries = std::map<std::string, std::map<uint32_t, uint32_t>>;

// Chooses experiments. The choice never depends on what the program is doing at the time, so code that runs
// in only one of its phases is not overrated.
class ExperimentSchedule {
 public:
  ExperimentSchedule(const CausalOptions& options, const PlaceBook& places, Tries earlier)
      : options_(options), places_(places), tries_(std::move(earlier)) {}

  std::vector<ring::PlaceId> candidates() const;
  // A baseline has no speed-up.
  ring::Experiment next();
  void count(const ring::Experiment& finished);

  // Enough for each of the candidates' speed-ups to be tried that often.
  size_t experiments_for(size_t rounds) const;

 private:
  const CausalOptions& options_;
  const PlaceBook& places_;
  Tries tries_;
  size_t count_ = 0;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace wavelens::record
