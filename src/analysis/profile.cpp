#include "analysis/profile.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/gpu/device_time.hpp"
#include "analysis/nearest.hpp"
#include "analysis/parallel/waits.hpp"
#include "base/error.hpp"
#include "base/pair_ids.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis {
namespace {

void add_weight(Profile& profile, const Weight& weight, int64_t events) {
  profile.weights.push_back(weight);
  model::add_to(profile.total, weight.value);
  profile.events += events;
}

std::vector<model::StackTotal> totals_by_stack(const model::Run& run, const auto& for_each_sample) {
  std::vector<model::StackTotal> totals;
  std::vector<uint32_t> places(run.paths.nodes.size());  // one more than the index
  for_each_sample([&](const model::Sample& sample) {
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

std::string hint_for(std::string_view absent, const std::vector<std::string>& known) {
  namespace metric = format::metric;
  constexpr std::pair<std::string_view, std::string_view> kFlags[] = {
      {metric::kAllocBytes, "--heap"},    {metric::kAllocCount, "--heap"}, {metric::kPeakBytes, "--heap"},
      {metric::kLeakBytes, "--heap"},     {metric::kIoTime, "--io"},       {metric::kIoCalls, "--io"},
      {metric::kReadBytes, "--io"},       {metric::kWriteBytes, "--io"},   {metric::kLockWaitTime, "--locks"},
      {metric::kLockBlameTime, "--locks"}};
  for (const auto& [name, flag] : kFlags) {
    if (name == absent) return fmt::format("It comes from recording with {}. ", flag);
  }
  const size_t minus = absent.find('-');
  return minus != std::string_view::npos && absent.find('_') < minus
             ? "To subtract, put spaces round the minus. "
             : did_you_mean(absent, known);
}

}  // namespace

std::string default_metric(const model::Run& run) {
  if (!run.is_imported()) return std::string(format::kCpuTime);
  for (const std::string_view name : {format::kCpuTime, format::metric::kWallTime, kGpuTime}) {
    if (run.find_metric(name)) return std::string(name);
  }
  if (!run.gpu_frames.empty()) return std::string(kGpuTime);
  return run.metrics.empty() ? std::string(format::metric::kWallTime) : run.metrics[0].name;
}

std::vector<std::string> metric_names(const model::Run& run) {
  std::vector<std::string> names = {default_metric(run)};
  const auto add = [&](std::string_view name) {
    if (std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
  };
  for (const model::Metric& metric : run.metrics) add(metric.name);
  if (run.has_messages()) {
    add(kPeerWaitTime);
    add(kPeerBlameTime);
  }
  if (run.gpu_frames.empty()) return names;
  add(kGpuTime);
  add(kGpuIdleTime);
  return names;
}

bool is_measured_in_part(const model::Run& run, std::string_view metric) {
  return !run.fact(std::string(format::fact::kUnmeasured).append(metric)).empty();
}

Metric find_metric(const model::Run& run, std::string_view name) {
  if (const std::optional<model::MetricId> id = run.find_metric(name)) {
    return {std::string(name), run.metrics[*id].unit, id};
  }
  const bool has_gpu_work = !run.gpu_frames.empty();
  if (name == default_metric(run) || ((name == kGpuTime || name == kGpuIdleTime) && has_gpu_work))
    return {std::string(name), "ns", std::nullopt};
  if (Metric metric{std::string(name), "ns"}; metric.is_peer_time() && run.has_messages()) return metric;
  const auto about = [&](std::string_view key) { return run.fact(std::string(key).append(name)); };
  if (!about(format::fact::kMeasured).empty() && !is_measured_in_part(run, name))
    return {std::string(name), std::string(about(format::fact::kMeasured)), std::nullopt};
  if (!about(format::fact::kEventPeriod).empty())
    return {std::string(name), std::string(about(format::fact::kEventUnit)), std::nullopt};
  if (!about(format::fact::kEventScope).empty()) {
    throw Error(fmt::format("{} was only counted, so it has no call paths", name),
                "--view events shows its total.");
  }

  const std::vector<std::string> known = metric_names(run);
  std::string choices;
  for (const std::string& choice : known) choices += (choices.empty() ? "" : ", ") + choice;
  throw Error(fmt::format("the recording has no metric '{}'", name),
              fmt::format("{}Choose from: {}.", hint_for(name, known), choices));
}

void check_has_times(const Selection& selection, const Metric& metric) {
  const model::Run& run = selection.run();
  if (!metric.sampled || !run.metrics[*metric.sampled].lacks_times) return;
  if (selection.filter().time == model::TimeRange::all()) return;
  throw Error(fmt::format("the files have only totals of {}, and do not say when it was spent", metric.name),
              run.find_metric(format::metric::kTraceTime) ? "Choose the whole run, or the metric trace_time."
                                                          : "Choose the whole run.");
}

std::vector<model::StackTotal> stack_totals(const Selection& selection, model::MetricId metric) {
  if (!selection.filter().keeps_all_tracks_and_times())
    return totals_by_stack(selection.run(),
                           [&](const auto& visit) { selection.for_each_sample(metric, visit); });
  std::vector<model::StackTotal> totals = selection.run().metrics[metric].totals;
  std::erase_if(totals, [&](const model::StackTotal& total) { return !selection.has_stack(total.stack); });
  return totals;
}

Profile make_profile(const Selection& selection, const Metric& metric) {
  if (metric.is_gpu_time()) return make_profile(gpu_work(selection));
  Profile profile;
  if (metric.is_gpu_idle_time()) {
    charge_idle_time(selection, device_times(selection), [&](const model::Sample& charge) {
      add_weight(profile, {charge.stack, 0, charge.value}, 1);
    });
  }
  if (metric.is_peer_time()) {
    const auto visit_waits = [&](const auto& visit) {
      charge_waits(selection, metric.name == kPeerBlameTime, visit);
    };
    for (const model::StackTotal& total : totals_by_stack(selection.run(), visit_waits))
      add_weight(profile, {total.stack, 0, total.value}, total.samples);
  }
  if (!metric.sampled) return profile;
  for (const model::StackTotal& total : stack_totals(selection, *metric.sampled))
    add_weight(profile, {total.stack, 0, total.value}, total.samples);
  return profile;
}

void for_each_weight(const Selection& selection, const Metric& metric,
                     const std::function<void(model::TrackId, int64_t ts, const Weight&)>& visit) {
  if (metric.is_gpu_time()) {
    selection.for_each_gpu_work([&](const model::Span& span, const SpanValues&) {
      const model::StackId stack = span.stack == 0 ? model::kMissingStack : span.stack;
      visit(span.track, span.ts, {stack, selection.run().gpu_frames.at(span.name), span.duration});
    });
  }
  const auto visit_sample = [&](const model::Sample& sample) {
    visit(sample.track, sample.ts, {sample.stack, 0, sample.value});
  };
  if (metric.is_gpu_idle_time()) charge_idle_time(selection, device_times(selection), visit_sample);
  if (metric.is_peer_time()) charge_waits(selection, metric.name == kPeerBlameTime, visit_sample);
  if (metric.sampled) selection.for_each_sample(*metric.sampled, visit_sample);
}

void SpanStatistics::add(const SpanStatistics& other) {
  if (count != 0 && other.count != 0) {
    const auto ours = static_cast<double>(count);
    const auto theirs = static_cast<double>(other.count);
    const double distance = static_cast<double>(other.total) / theirs - static_cast<double>(total) / ours;
    squares += distance * distance * ours * theirs / (ours + theirs);
  }
  squares += other.squares;
  occupancy += other.occupancy;
  time_with_occupancy += other.time_with_occupancy;
  count += other.count;
  model::add_to(total, other.total);
  durations = {std::min(durations.low, other.durations.low), std::max(durations.high, other.durations.high)};
  if (other.bytes >= 0) bytes = model::saturating_sum(std::max<int64_t>(bytes, 0), other.bytes);
}

std::optional<double> SpanStatistics::deviation() const {
  return count < 2 ? std::nullopt : std::optional(std::sqrt(squares / static_cast<double>(count - 1)));
}

std::optional<double> SpanStatistics::occupancy_percent() const {
  if (time_with_occupancy <= 0) return std::nullopt;
  return std::round(100 * occupancy / time_with_occupancy) / 100;
}

std::vector<GpuWork> gpu_work(const Selection& selection, const SpanVisitor& also) {
  std::vector<GpuWork> work;
  PairIds kinds;
  size_t kind_count = 0;
  PairIds places;
  selection.for_each_gpu_work([&](const model::Span& span, const SpanValues& values) {
    const model::StackId stack = span.stack == 0 ? model::kMissingStack : span.stack;
    const auto [kind, is_new_kind] = kinds.intern(span.category, span.name, kind_count);
    kind_count += is_new_kind;
    const auto [place, is_new] = places.intern(kind, stack, work.size());
    if (is_new) work.push_back({span.category, selection.run().gpu_frames.at(span.name), stack, {}});
    SpanStatistics& statistics = work[place].statistics;
    statistics.add(span);
    if (also) also(span, values);
    if (const std::optional<int64_t> percent = values.find(format::span_value::kOccupancyPercent)) {
      statistics.occupancy += static_cast<double>(*percent) * static_cast<double>(span.duration);
      statistics.time_with_occupancy += static_cast<double>(span.duration);
    }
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
