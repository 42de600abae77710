#pragma once

#include <cstdint>

namespace wavelens::runtime {

// A tick that falls in a system call is delivered when the call returns. If its sample took all the time up
// to then, it would take some from the next, and long calls would gain at the cost of what follows them.
class LateTicks {
 public:
  // The thread's CPU clock when the tick fell. That can be told only if the thread has run ever since the
  // last.
  int64_t on_time(int64_t cpu_ns, int64_t wall_ns, bool is_leaving_system_call, int64_t tick_ns) {
    const int64_t jitter_ns = tick_ns / 16;
    const int64_t ran_ns = cpu_ns - cpu_ns_;
    const bool can_tell = tick_ns > 0 && ran_ns >= tick_ns && wall_ns - wall_ns_ - ran_ns < jitter_ns;
    int64_t late_ns = is_leaving_system_call && can_tell ? ran_ns % tick_ns : 0;
    if (late_ns > tick_ns - jitter_ns) late_ns = 0;
    wall_ns_ = wall_ns - late_ns;
    return cpu_ns_ = cpu_ns - late_ns;
  }

 private:
  int64_t cpu_ns_ = 0;  // both of the last tick
  int64_t wall_ns_ = 0;
};

}  // namespace wavelens::runtime
