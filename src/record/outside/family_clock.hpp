#pragma once

#include <cstdint>
#include <vector>

#include "base/file.hpp"
#include "record/recording.hpp"

namespace wavelens::record {

// The CPU time of some processes from now on, and of every thread and process that they start, however brief
// and wherever it goes. It tells how much the samples have missed.
class FamilyClock final : public Chore {
 public:
  // Of the processes that it has now. Without perf events, nothing is counted.
  explicit FamilyClock(Recording& recording);

  int64_t attend(int64_t) override { return kNever; }
  void conclude() override;

 private:
  Recording& recording_;
  std::vector<Fd> counters_;
};

}  // namespace wavelens::record
