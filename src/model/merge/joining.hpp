// What the ends of one message, or of one collective, say when they are put together.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/merge/ends.hpp"

namespace wavelens::model::merge {

using Group = std::span<const End>;

// Visits the ends of each key, in an order that does not depend on theirs.
void for_each_group(std::vector<End> ends, const std::function<void(Group)>& visit);

// That something in one stream must have come before something in another, each on its own clock.
struct Precedence {
  uint32_t from = 0;
  uint32_t to = 0;
  int64_t cause_ns = 0;
  int64_t effect_ns = 0;
};

// Of those in a collective, only the ones that are tightest under the streams' shifts so far.
void for_each_precedence(Group group, std::span<const ClockShift> shifts,
                         const std::function<void(const Precedence&)>& visit);

// What turns an end's numbers and times into those of the whole run.
struct StreamBase {
  SpanId first_span = 1;  // of its shard
  uint32_t first_site = 0;
  ClockShift shift;
};

struct Tally {
  uint64_t messages = 0;
  uint64_t collectives = 0;
  uint64_t partial_collectives = 0;
  uint64_t early_messages = 0;  // which seem to arrive before they were sent, or the like in a collective
};

// The matches have Unix times, and a site in place of the other's stack.
void match_group(Group group, std::span<const StreamBase> streams, Tally& tally,
                 const std::function<void(const Match&)>& visit);

}  // namespace wavelens::model::merge
