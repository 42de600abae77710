#pragma once

#include <unordered_map>

#include "import/amd/rocpd_tables.hpp"

namespace wavelens::importers::amd {

// Reads what happened from one set of rocpd's tables.
class RocpdRecords {
 public:
  RocpdRecords(RocpdTables& tables, Trace& trace) : tables_(tables), trace_(trace) {}

  // In this order.
  void read_dispatches();
  void read_rest();

  uint64_t rows_without_times() const { return without_times_; }

 private:
  // The columns that every table of intervals has.
  struct Interval {
    RocpdPlace place;
    Times times;
    std::optional<int64_t> event_id;
    RocpdRun::Event event;
    RocpdRun::Details details;
  };
  // A moment: of counters' readings if it has any, and otherwise a mark.
  struct Sample {
    int64_t time = 0;
    int64_t track = 0;
    std::optional<int64_t> event_id;
    bool has_readings = false;
  };
  struct Measured {
    ById<Sample> samples;
    ById<int64_t> sample_ids;                          // by event
    std::unordered_map<int64_t, Counters> counters;    // by event, of intervals
    std::unordered_map<int64_t, Arguments> arguments;  // likewise
  };
  using Visit = std::function<void(RocpdRun&, const Interval&, const Row&)>;

  void for_each_interval(std::string_view table, std::vector<std::string_view> columns, const Visit& visit);
  Counters take_counters(RocpdRun& run, const Interval& interval);
  void read_samples();
  void read_counter_values(bool of_samples);
  void add_reading(RocpdRun& run, const Sample& sample, const RocpdRun::Pmc& pmc, double value);
  void add_marks(RocpdRun& run);
  void read_arguments();
  Arguments take_arguments(RocpdRun& run, const Interval& interval);
  void add_region(RocpdRun& run, const Interval& interval, StringId name);
  void read_copies();
  void read_allocations();

  RocpdTables& tables_;
  Trace& trace_;
  std::map<const RocpdRun*, Measured> measured_;
  bool has_readings_ = false;
  uint64_t without_times_ = 0;
};

}  // namespace wavelens::importers::amd
