#pragma once

#include <string>
#include <vector>

#include "model/recording.hpp"

namespace wavelens::server {

// The earlier runs that a recording is compared with. They are opened only when a question needs them.
struct Baselines {
  struct Run {
    std::string title;  // as the user named it
    std::string recording;
  };

  std::vector<Run> runs;
  model::OpenOptions options;
};

}  // namespace wavelens::server
