#pragma once

#include <cstdint>

namespace wavelens::record {

// Finds the pauses between one point's visits, as for a checkpoint: gaps that are far longer than the rest.
class Rhythm {
 public:
  // Takes the count of visits now and then. A gap shorter than `least_pause_ns` is no pause.
  void observe(uint64_t visits, int64_t now_ns, int64_t least_pause_ns);

  uint64_t pauses() const { return pauses_; }
  bool has_just_paused() const { return has_just_paused_; }
  // Whether pauses keep coming, and take so much of the time that each experiment needs its share of them.
  bool is_halting() const;

 private:
  uint64_t first_visits_ = 0;
  uint64_t visits_ = 0;
  int64_t first_ns_ = 0;
  int64_t visit_ns_ = 0;
  uint64_t pauses_ = 0;
  int64_t paused_ns_ = 0;
  int64_t pause_end_ns_ = 0;
  bool has_just_paused_ = false;
};

}  // namespace wavelens::record
