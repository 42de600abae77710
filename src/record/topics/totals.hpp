#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <string_view>
#include <vector>

#include "format/batch_builder.hpp"

namespace wavelens::record {

format::Metric summed_metric(std::string_view name, std::string_view unit);

// Restores the order that a batch promises, after samples of earlier times have been added.
void sort_samples(format::Batch& batch);

// Sums some metrics by track and call path for the length of a batch, so that a million events make few
// samples.
class Totals {
 public:
  static constexpr size_t kMostMetrics = 4;
  using Values = std::array<double, kMostMetrics>;

  explicit Totals(std::vector<format::Metric> metrics) : metrics_(std::move(metrics)) {}

  // The sums to add to, in the order of the metrics. The samples get the ticks of the first event.
  Values& of(uint32_t track, format::StackId stack, uint64_t ticks) {
    const size_t guess = stack < last_rows_.size() ? last_rows_[stack] : rows_.size();
    if (guess < rows_.size() && rows_[guess].track == track && rows_[guess].stack == stack)
      return rows_[guess].values;
    return find_or_add(track, stack, ticks);
  }
  void move_to(format::BatchBuilder& builder);

 private:
  struct Row {
    uint32_t track;
    format::StackId stack;
    uint64_t ticks;
    Values values{};
  };

  Values& find_or_add(uint32_t track, format::StackId stack, uint64_t ticks);

  std::vector<format::Metric> metrics_;
  tsl::robin_map<uint64_t, size_t, MixedHash> indexes_;
  std::vector<Row> rows_;
  std::vector<uint32_t> last_rows_;  // by stack, which mostly comes on the same track as before
  Values fractions_{};               // what rounding has left over, so that estimates stay unbiased
};

}  // namespace wavelens::record
