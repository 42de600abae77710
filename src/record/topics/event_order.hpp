#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "record/run_clock.hpp"

namespace wavelens::record {

// Puts the events of a process's rings in the order of their ticks.
//
// Rings are drained one after another, so an event may be read before its cause. But a cause is published
// before its effect is stamped. So whatever was stamped before one round of draining ended has all its causes
// in hand when the next round ends.
template <class Event>
class EventOrder {
 public:
  explicit EventOrder(const RunClock& clock) : clock_(clock) {}

  // For the caller to fill in, which is much faster than copying one that was just written. It has `ticks`.
  Event& add(uint32_t ring) {
    if (ring >= queues_.size()) queues_.resize(ring + 1);
    return queues_[ring].events.emplace_back();
  }

  // Call it after each round.
  template <class Visitor>
  void release_settled(Visitor visit) {
    release(settled_ticks_, visit);
    released_ticks_ = std::exchange(settled_ticks_, clock_.ticks());
  }
  // What was stamped and published by then has been visited.
  uint64_t released_ticks() const { return released_ticks_; }

  template <class Visitor>
  void release_all(Visitor visit) {
    release(UINT64_MAX, visit);
  }

 private:
  struct Queue {
    std::vector<Event> events;
    size_t next = 0;
    size_t old_count = 0;  // those that were read in an earlier round, and so go now whatever their ticks

    uint64_t next_ticks() const { return events[next].ticks; }
    bool has_due(uint64_t limit) const {
      return next < old_count || (next < events.size() && next_ticks() <= limit);
    }
  };

  template <class Visitor>
  void release(uint64_t limit, Visitor& visit) {
    const auto is_later = [](const Queue* a, const Queue* b) { return a->next_ticks() > b->next_ticks(); };
    due_.clear();
    for (Queue& queue : queues_) {
      if (queue.has_due(limit)) due_.push_back(&queue);
    }
    std::make_heap(due_.begin(), due_.end(), is_later);
    while (!due_.empty()) {
      std::pop_heap(due_.begin(), due_.end(), is_later);
      Queue& queue = *due_.back();
      const uint64_t rival = due_.size() > 1 ? due_.front()->next_ticks() : UINT64_MAX;
      do {
        visit(queue.events[queue.next++]);
      } while (queue.has_due(limit) && queue.next_ticks() <= rival);
      queue.has_due(limit) ? std::push_heap(due_.begin(), due_.end(), is_later) : due_.pop_back();
    }
    for (Queue& queue : queues_) {
      queue.events.erase(queue.events.begin(), queue.events.begin() + queue.next);
      queue.next = 0;
      queue.old_count = queue.events.size();
    }
  }

  const RunClock& clock_;
  uint64_t settled_ticks_ = 0;
  uint64_t released_ticks_ = 0;
  std::vector<Queue> queues_;  // by ring
  std::vector<Queue*> due_;
};

}  // namespace wavelens::record
