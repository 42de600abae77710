#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/timeline/timeline.hpp"
#include "model/recording.hpp"
#include "server/baselines.hpp"

namespace wavelens::server {

class RecentCosts;

struct PathStretch {
  int64_t start = 0;
  int64_t end = 0;
  model::TrackId track = 0;
};

// A recording as it was when it was opened, with all that makes answers fast.
struct Snapshot {
  Snapshot();
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  std::string path;
  Baselines baselines;
  model::Run run;
  analysis::timeline::Timeline timeline;
  std::map<std::string, std::string> stored_answers;  // by Question::key: those that the first paint needs
  std::unique_ptr<RecentCosts> recent_costs;          // only for questions that read events
  mutable std::optional<std::vector<PathStretch>> critical_path;  // likewise; made when it is first asked for
};

// Shows its progress. Throws as open_recording does, or if there is no room for the index.
std::shared_ptr<const Snapshot> open_snapshot(const std::string& path, model::OpenOptions options,
                                              Baselines baselines = {});

}  // namespace wavelens::server
