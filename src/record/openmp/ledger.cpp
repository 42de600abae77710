#include "record/openmp/ledger.hpp"

#include <fmt/core.h>

#include "format/parallel_names.hpp"

namespace wavelens::record::openmp {

namespace names = format::openmp;
static_assert(std::size(names::kConstructs) == static_cast<size_t>(Construct::kCount));

Ledger::Ledger(ProcessBatch& out, EventOrigins& origins, const Moment& now)
    : out_(out),
      origins_(origins),
      now_(now),
      totals_({summed_metric(names::kCount, "count"), summed_metric(names::kTime, "ns"),
               summed_metric(names::kThreadTime, "ns"), summed_metric(names::kIdleTime, "ns")}) {}

Totals::Values& Ledger::values_in(Rows& rows, uint32_t thread, KeptPath path) {
  return rows.try_emplace(uint64_t{thread} << 32 | path, Row{now_.ticks}).first.value().values;
}

void Ledger::add_construct(uint32_t thread, KeptPath path, Construct construct, int64_t count, int64_t ns) {
  if (count == 0 && ns == 0) return;
  Totals::Values& values = values_in(by_construct_[static_cast<size_t>(construct)], thread, path);
  values[kCount] += static_cast<double>(count);
  values[kTime] += static_cast<double>(ns);
}

void Ledger::add_thread_time(uint32_t thread, KeptPath path, Use use, int64_t ns) {
  if (ns <= 0) return;
  Totals::Values& values = values_in(by_use_[static_cast<size_t>(use)], thread, path);
  values[kThreadTime] += static_cast<double>(ns);
  if (use == Use::kOverhead) values[kIdleTime] += static_cast<double>(ns);  // the region itself is the cause
}

void Ledger::add_idle_time(uint32_t thread, KeptPath path, Use use, double ns) {
  if (ns > 0) values_in(by_use_[static_cast<size_t>(use)], thread, path)[kIdleTime] += ns;
}

void Ledger::add_idle_sample(uint32_t thread, const Path& path, Use use, int64_t ns) {
  static const format::Metric kMetric = summed_metric(names::kIdleTime, "ns");
  format::BatchBuilder& builder = out_.builder;
  const uint32_t label = builder.label_location(names::kUseLabels[static_cast<size_t>(use)]);
  const format::StackId stack = builder.node(out_.paths.store(path), label);
  builder.batch().samples.push_back({origins_.track(thread), builder.metric(kMetric), now_.ticks, ns, stack});
}

// What SpanBudget calls long can still come ten thousand times a second on each of a hundred threads.
void Ledger::add_span(uint32_t thread, KeptPath path, Construct construct, uint64_t start_ticks,
                      uint32_t team_size) {
  constexpr size_t kSpansPerBatch = 10'000;
  constexpr int64_t kAlwaysWorthNs = 10 * kMillisecond;
  const int64_t ns = origins_.ns_between(start_ticks, now_.ticks);
  if (ns < kAlwaysWorthNs && (span_count_ >= kSpansPerBatch || !budget_.admits(ns))) return;
  ++span_count_;
  format::BatchBuilder& builder = out_.builder;
  const auto index = static_cast<uint32_t>(builder.batch().spans.size());
  builder.batch().spans.push_back(
      {origins_.track(thread), start_ticks, ns, builder.string(format::category::kOpenMp),
       builder.string(names::kConstructs[static_cast<size_t>(construct)]), -1, out_.paths.store_kept(path)});
  if (team_size != 0)
    builder.batch().span_values.push_back({index, builder.string(names::kThreads), team_size});
}

void Ledger::move_to_totals(Rows& rows, std::string_view label) {
  for (const auto& [key, row] : rows) {
    const format::StackId stack = out_.builder.node(out_.paths.store_kept(static_cast<KeptPath>(key)),
                                                    out_.builder.label_location(label));
    Totals::Values& sums = totals_.of(origins_.track(static_cast<uint32_t>(key >> 32)), stack, row.ticks);
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += row.values[i];
  }
  rows.clear();
}

void Ledger::end_batch() {
  for (size_t i = 0; i < by_construct_.size(); ++i)
    move_to_totals(by_construct_[i], fmt::format("[{}]", names::kConstructs[i]));
  for (size_t i = 0; i < by_use_.size(); ++i) move_to_totals(by_use_[i], names::kUseLabels[i]);
  totals_.move_to(out_.builder);
  budget_.renew();
  span_count_ = 0;
}

}  // namespace wavelens::record::openmp
