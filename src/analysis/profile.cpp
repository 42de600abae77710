#include "analysis/profile.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/error.hpp"
#include "base/pair_ids.hpp"

namespace wavelens::analysis {
namespace {

void add_weight(Profile& profile, const Weight& weight, int64_t events) {
  profile.weights.push_back(weight);
  model::add_to(profile.total, weight.value);
  profile.events += events;
}

std::vector<model::StackTotal> totals_of_selected_samples(const Selection& selection,
                                                          model::MetricId metric) {
  std::vector<model::StackTotal> totals;
  std::vector<uint32_t> places(selection.run().paths.nodes.size());  // one more than the index
  selection.for_each_sample(metric, [&](const model::Sample& sample) {
    if (places[sample.stack] == 0) {
      totals.push_back({sample.stack});
      places[sample.stack] = static_cast<uint32_t>(totals.size());
    }
    model::StackTotal& total = totals[places[sample.stack] - 1];
    model::add_to(total.value, sample.value);
    ++total.samples;
  });
  return totals;
}

}  // namespace

Metric find_metric(const model::Run& run, std::string_view name) {
  if (const std::optional<model::MetricId> id = run.find_metric(name)) {
    return {std::string(name), run.metrics[*id].unit, id};
  }
  const bool has_gpu_work = !run.gpu_frames.empty();
  if (name == format::kCpuTime || (name == kGpuTime && has_gpu_work))
    return {std::string(name), "ns", std::nullopt};

  std::string choices(format::kCpuTime);
  for (const model::Metric& metric : run.metrics) {
    if (metric.name != format::kCpuTime) choices += ", " + metric.name;
  }
  if (has_gpu_work) choices += fmt::format(", {}", kGpuTime);
  throw Error(fmt::format("the recording has no metric '{}'", name),
              fmt::format("Choose from: {}.", choices));
}

Profile make_profile(const Selection& selection, const Metric& metric) {
  if (metric.is_gpu_time()) return make_profile(gpu_work(selection));
  Profile profile;
  if (!metric.sampled) return profile;
  const auto add_totals = [&](const std::vector<model::StackTotal>& totals) {
    for (const model::StackTotal& total : totals) {
      if (selection.has_stack(total.stack)) add_weight(profile, {total.stack, 0, total.value}, total.samples);
    }
  };
  if (selection.filter().keeps_all_tracks_and_times()) {
    add_totals(selection.run().metrics[*metric.sampled].totals);
  } else {
    add_totals(totals_of_selected_samples(selection, *metric.sampled));
  }
  return profile;
}

void SpanStatistics::add(const SpanStatistics& other) {
  count += other.count;
  model::add_to(total, other.total);
  durations = {std::min(durations.low, other.durations.low), std::max(durations.high, other.durations.high)};
  if (other.bytes >= 0) bytes = model::saturating_sum(std::max<int64_t>(bytes, 0), other.bytes);
}

std::vector<GpuWork> gpu_work(const Selection& selection) {
  std::vector<GpuWork> work;
  PairIds kinds;
  size_t kind_count = 0;
  PairIds places;
  selection.for_each_gpu_work([&](const model::Span& span) {
    const model::StackId stack = span.stack == 0 ? model::kMissingStack : span.stack;
    const auto [kind, is_new_kind] = kinds.intern(span.category, span.name, kind_count);
    kind_count += is_new_kind;
    const auto [place, is_new] = places.intern(kind, stack, work.size());
    if (is_new) work.push_back({span.category, selection.run().gpu_frames.at(span.name), stack, {}});
    work[place].statistics.add({1, span.duration, {span.duration, span.duration}, span.bytes});
  });
  return work;
}

Profile make_profile(const std::vector<GpuWork>& work) {
  Profile profile;
  for (const GpuWork& entry : work) {
    add_weight(profile, {entry.stack, entry.frame, entry.statistics.total}, entry.statistics.count);
  }
  return profile;
}

double percent(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : std::round(10'000 * static_cast<double>(part) / static_cast<double>(whole)) / 100;
}

}  // namespace wavelens::analysis
