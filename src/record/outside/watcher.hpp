#pragma once

#include "record/chore.hpp"
#include "record/collector.hpp"

namespace wavelens::record {

// Has every process's threads looked at when they are due, within a budget of the recorder's CPU time.
class Watcher final : public Chore {
 public:
  explicit Watcher(Collector& collector) : collector_(collector) {}

  int64_t attend(int64_t now_ns) override;
  void add_waits(std::vector<pollfd>& waits) const override;

 private:
  void keep_to_budget(int64_t now_ns);

  Collector& collector_;
  double stretch_ = 1;
  int64_t spent_ns_ = 0;
  int64_t budget_start_ns_ = monotonic_ns();
};

}  // namespace wavelens::record
