#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "record/monitor/reading.hpp"

namespace wavelens::record {

// Reads the counters of one process, also once it has ended and until its parent has waited for it.
class ProcessReader {
 public:
  explicit ProcessReader(uint32_t pid) : pid_(pid) {}

  // Empty if the process is gone.
  Readings read();

 private:
  struct Switches {
    double voluntary = 0;
    double involuntary = 0;
  };

  void read_switches(const std::string& directory, Readings& readings);

  uint32_t pid_;
  // The kernel shows them only by thread, and forgets a thread's when it ends.
  std::map<std::string, Switches> by_thread_;
  Switches switches_;
};

}  // namespace wavelens::record
