// What ranks sent to each other, in messages and by one-sided calls. Collectives have no one receiver.
#pragma once

#include <array>
#include <vector>

#include "analysis/selection.hpp"

namespace wavelens::analysis {

struct Volume {
  int64_t messages = 0;
  int64_t bytes = 0;

  void add(const Volume& more) {
    messages += more.messages;
    model::add_to(bytes, more.bytes);
  }
};

struct Traffic {
  struct Pair {
    int32_t from = 0;
    int32_t to = 0;
    Volume volume;
  };

  std::vector<Pair> pairs;  // in order of sender and receiver
  // Class 0 is the empty messages, and class n those from 2^(n-1) bytes to below twice that.
  std::array<Volume, 64> by_size;
  Volume total;
  int32_t highest_rank = -1;
};

// That of the selected calls. A sender's call counts, whether or not its receiver was recorded.
Traffic traffic_of(const Selection& selection);

}  // namespace wavelens::analysis
