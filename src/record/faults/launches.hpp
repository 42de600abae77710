#pragma once

#include <map>
#include <string>
#include <vector>

#include "format/fault_records.hpp"
#include "record/topics/events.hpp"

namespace wavelens::record {

// The kernels that one process has launched, and that are not known to have ended well.
class LaunchesInFlight {
 public:
  struct Launch {
    uint64_t link = 0;
    uint64_t ticks = 0;
    const std::string* kernel = nullptr;
    EventOrigin origin;
    bool is_graph = false;
    bool has_finished = false;
  };

  void add(const ring::FaultLaunch& record, uint64_t ticks, const std::string& kernel,
           const EventOrigin& origin);
  // Null if it is not among them.
  Launch* find(uint64_t link);
  void remove(uint64_t link);
  // A kernel that faults may be given an end like any other, so the last of each stream stays, as finished.
  void finish(uint64_t link);
  void settle(const ring::FaultSettled& record, uint64_t ticks);

  // In the order in which they were made.
  std::vector<Launch> list() const;

 private:
  using Stream = std::map<uint64_t, Launch>;  // by link

  std::map<std::pair<uint64_t, uint64_t>, Stream> streams_;  // by context and handle
};

}  // namespace wavelens::record
