// The ends of messages and collectives, as they are found in spans: see format/parallel_names.hpp.
#pragma once

#include <functional>

#include "format/parallel_names.hpp"
#include "model/run_builder.hpp"

namespace wavelens::model::merge {

struct End {
  enum class Role : uint8_t { kSend, kReceive, kDelivered, kStarted, kCollective, kCompleted };

  uint64_t key = 0;   // the same in all ends of one message or collective
  int64_t start = 0;  // Unix nanoseconds, on its stream's clock
  int64_t duration = 0;
  int64_t detail = 0;  // of a receive, how long before it was posted; of a collective, its number of members

  uint32_t stream = 0;  // of the whole run
  uint32_t span = 0;    // within its shard
  uint32_t site = 0;    // likewise
  Role role = Role::kSend;
  format::Flow flow = format::Flow::kLoose;
  bool is_root = false;
  bool is_unfinished = false;
  bool is_on_device = false;   // a kernel
  bool only_enqueues = false;  // a call that leaves the waiting to a device

  bool is_of_message() const { return role <= Role::kDelivered; }
  int64_t end() const { return saturating_sum(start, duration); }
};

// Finds those of the segment that the builder added last, and counts them there.
void for_each_end(RunBuilder& builder, const Segment& segment, const std::function<void(End)>& visit);

}  // namespace wavelens::model::merge
