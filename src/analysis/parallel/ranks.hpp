#pragma once

#include <optional>
#include <vector>

#include "model/run.hpp"

namespace wavelens::analysis {

// The ranks that a run has, in order of job and rank. One may be several processes.
class Ranks {
 public:
  struct Rank {
    uint64_t job = 0;
    int32_t number = 0;
    uint32_t process = 0;  // any one of them
  };

  explicit Ranks(const model::Run& run);

  size_t size() const { return ranks_.size(); }
  size_t job_count() const;
  const Rank& operator[](size_t index) const { return ranks_[index]; }
  std::optional<uint32_t> index_of(model::TrackId track) const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  std::vector<Rank> ranks_;
  std::vector<uint32_t> indexes_;  // by track
};

}  // namespace wavelens::analysis
