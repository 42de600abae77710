#pragma once

#include <tsl/robin_map.h>

#include "format/openmp_names.hpp"
#include "format/openmp_records.hpp"
#include "record/topics/events.hpp"
#include "record/topics/totals.hpp"

namespace wavelens::record::openmp {

using format::openmp::Use;
using ring::Construct;

struct Moment {
  uint64_t ticks = 0;
  int64_t ns = 0;  // of RecordedTime
  bool is_in_pause = false;
};

// Writes what the teams did: exact sums for each batch, and as many spans as are worth their space. Threads
// have the numbers that EventOrigins gives them.
class Ledger {
 public:
  Ledger(ProcessBatch& out, EventOrigins& origins, const Moment& now);

  void add_construct(uint32_t thread, KeptPath path, Construct construct, int64_t count, int64_t ns);
  void add_thread_time(uint32_t thread, KeptPath path, Use use, int64_t ns);
  void add_idle_time(uint32_t thread, KeptPath path, Use use, double ns);
  // On the stack of a sample, and at its time.
  void add_idle_sample(uint32_t thread, const Path& path, Use use, int64_t ns);
  // It ends now. A team's size is left out if it is 0.
  void add_span(uint32_t thread, KeptPath path, Construct construct, uint64_t start_ticks,
                uint32_t team_size);
  void end_batch();

 private:
  enum Column : uint8_t { kCount, kTime, kThreadTime, kIdleTime };
  struct Row {
    uint64_t ticks = 0;
    Totals::Values values{};
  };
  using Rows = tsl::robin_map<uint64_t, Row, MixedHash>;  // by thread and path

  Totals::Values& values_in(Rows& rows, uint32_t thread, KeptPath path);
  void move_to_totals(Rows& rows, std::string_view label);

  ProcessBatch& out_;
  EventOrigins& origins_;
  const Moment& now_;
  std::array<Rows, std::size(format::openmp::kConstructs)> by_construct_;
  std::array<Rows, std::size(format::openmp::kUseLabels)> by_use_;
  Totals totals_;
  SpanBudget budget_;
  size_t span_count_ = 0;
};

}  // namespace wavelens::record::openmp
