// Brings the timestamps of all clocks to one: the time since boot.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

namespace wavelens::importers::pftrace {

// Its arithmetic wraps round, as the numbers may be anything.
class Clocks {
 public:
  void add_snapshot(uint32_t sequence, std::string_view snapshot);
  // It moves an incremental clock on, so call it once for each packet. Empty if no snapshot had the clock.
  std::optional<int64_t> time_of(uint32_t sequence, uint32_t clock, uint64_t timestamp);
  // From that time to the time of day, if a snapshot had both.
  std::optional<int64_t> shift_to_unix() const { return shift_to_unix_; }

 private:
  struct Clock {
    uint64_t unit_ns = 1;
    uint64_t offset = 0;
    uint64_t reading = 0;  // the latest
    bool is_incremental = false;

    uint64_t time() const { return reading * unit_ns + offset; }
  };

  std::map<uint64_t, Clock> clocks_;
  std::optional<int64_t> shift_to_unix_;
};

}  // namespace wavelens::importers::pftrace
