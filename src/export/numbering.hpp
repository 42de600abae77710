#pragma once

#include <string>
#include <vector>

#include "export/excerpt.hpp"

namespace wavelens::exporters {

// For formats that know a process only by its pid, and a track by its tid. Each keeps its own number where it
// has one that is still free: pids repeat across hosts and after an exec. The rest get numbers that Linux
// never gives. A track of no process has a pid to itself.
class Numbering {
 public:
  static constexpr uint32_t kFirstMadeUp = 10'000'000;

  explicit Numbering(Excerpt& excerpt);

  uint32_t pid(model::TrackId track) const { return pids_[track]; }
  uint32_t tid(model::TrackId track) const { return tids_[track]; }

 private:
  std::vector<uint32_t> pids_;
  std::vector<uint32_t> tids_;
};

// Never empty.
std::string track_name(const model::Run& run, model::TrackId track);

}  // namespace wavelens::exporters
