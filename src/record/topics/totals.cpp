#include "record/topics/totals.hpp"

#include <algorithm>
#include <cmath>

namespace wavelens::record {

format::Metric summed_metric(std::string_view name, std::string_view unit) {
  return {std::string(name), std::string(unit), "sum"};
}

void sort_samples(format::Batch& batch) {
  std::stable_sort(batch.samples.begin(), batch.samples.end(),
                   [](const format::Sample& a, const format::Sample& b) {
                     return std::pair(a.track, a.ticks) < std::pair(b.track, b.ticks);
                   });
}

Totals::Values& Totals::find_or_add(uint32_t track, format::StackId stack, uint64_t ticks) {
  const auto [entry, is_new] = indexes_.try_emplace(uint64_t{track} << 32 | stack, rows_.size());
  if (is_new) rows_.push_back({track, stack, ticks});
  if (stack >= last_rows_.size()) last_rows_.resize(stack + 1);
  last_rows_[stack] = static_cast<uint32_t>(entry->second);
  return rows_[entry->second].values;
}

void Totals::move_to(format::BatchBuilder& builder) {
  constexpr double kMostCredible = 0x1p62;
  if (rows_.empty()) return;
  for (size_t i = 0; i < metrics_.size(); ++i) {
    const uint32_t metric = builder.metric(metrics_[i]);
    for (const Row& row : rows_) {
      if (row.values[i] == 0) continue;
      const double exact = std::min(row.values[i], kMostCredible) + fractions_[i];
      const int64_t value = std::llround(exact);
      fractions_[i] = exact - static_cast<double>(value);
      if (value > 0) builder.batch().samples.push_back({row.track, metric, row.ticks, value, row.stack});
    }
  }
  sort_samples(builder.batch());
  rows_.clear();
  indexes_.clear();
}

}  // namespace wavelens::record
