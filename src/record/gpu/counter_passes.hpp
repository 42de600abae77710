#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "format/gpu_counters.hpp"

namespace wavelens::record {

// Carries kernels' counters from one run of a program to the next, where each run counts one pass.
class CounterPasses {
 public:
  // A kernel's GPU, name, and the bytes of its shape.
  using Kernel = std::tuple<ring::DeviceKey, std::string, std::string>;

  uint32_t current() const { return current_; }
  uint32_t needed() const { return needed_; }
  void need(uint32_t passes) { needed_ = std::max(needed_, passes); }
  void begin_next();

  // Adds to a launch's counters those that the launch with the same number had in earlier runs. False if one
  // of those runs had no such launch.
  bool merge(const Kernel& kernel, format::CounterValues& values);

 private:
  struct Launch {
    format::CounterValues values;
    uint32_t runs = 0;
  };
  struct Launches {
    std::vector<Launch> all;
    size_t next = 0;
  };

  std::map<Kernel, Launches> kernels_;
  uint32_t current_ = 0;
  uint32_t needed_ = 1;
};

}  // namespace wavelens::record
