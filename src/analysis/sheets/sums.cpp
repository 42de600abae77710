#include "analysis/sheets/sums.hpp"

#include "analysis/profile.hpp"

namespace wavelens::analysis {

void Sums::add(const Sums& other) {
  for (size_t i = 0; i < values.size(); ++i) model::add_to(values[i], other[i]);
  samples += other.samples;
}

std::map<PathId, Sums> sums_by_path(const Selection& selection, const MetricNames& metrics,
                                    PathTable& paths) {
  std::map<PathId, Sums> sums;
  for (size_t i = 0; i < metrics.size(); ++i) {
    const std::optional<model::MetricId> metric = selection.run().find_metric(metrics[i]);
    if (!metric) continue;
    for (const model::StackTotal& total : stack_totals(selection, *metric)) {
      Sums& one = sums[paths.of(total.stack)];
      model::add_to(one.values.at(i), total.value);
      if (i == 0) one.samples += total.samples;
    }
  }
  return sums;
}

std::map<model::TrackId, Sums> sums_by_track(const Selection& selection, const MetricNames& metrics) {
  std::vector<size_t> places(selection.run().metrics.size(), SIZE_MAX);
  for (size_t i = 0; i < metrics.size(); ++i) {
    if (const std::optional<model::MetricId> metric = selection.run().find_metric(metrics[i]))
      places[*metric] = i;
  }
  std::map<model::TrackId, Sums> sums;
  selection.for_each_sample(std::nullopt, [&](const model::Sample& sample) {
    if (places[sample.metric] == SIZE_MAX) return;
    Sums& one = sums[sample.track];
    model::add_to(one.values.at(places[sample.metric]), sample.value);
    one.samples += places[sample.metric] == 0;
  });
  return sums;
}

}  // namespace wavelens::analysis
