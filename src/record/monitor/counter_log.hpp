#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "format/batch_builder.hpp"
#include "record/monitor/reading.hpp"

namespace wavelens::record {

struct Moment {
  int64_t ns = 0;  // monotonic
  uint64_t ticks = 0;
};

// Turns the readings of one track into counters. A total's first counter is 0. A value that stays the same is
// stored again only now and then, and just before it changes, so that lines between the points stay true.
class CounterLog {
 public:
  enum class Use {
    kSkip,   // what happened since the reading before is not recorded
    kStore,  // where it says something new
    kStoreAll,
  };

  // Every source showed 0 at `origin`, unless the first readings are skipped.
  explicit CounterLog(const Moment& origin) : previous_(origin) {}

  void add(const Readings& readings, const Moment& now, Use use, const format::Track& track,
           format::BatchBuilder& builder);
  // For the track of a new program: totals start from 0 again.
  void restart();

 private:
  struct Series {
    double raw = 0;
    double value = 0;
    int64_t stored_ns = 0;  // 0 if never
  };

  std::map<std::string, Series> series_;
  Moment previous_;
};

}  // namespace wavelens::record
