#include "analysis/waves/series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/formula.hpp"
#include "base/error.hpp"

namespace wavelens::analysis::waves {
namespace {

namespace said = format::waves;

// Adds up intervals.
class Stacker {
 public:
  void add(int64_t begin, int64_t end, double value = 1) {
    if (end > begin && value != 0) edges_.insert(edges_.end(), {{begin, value, 1}, {end, -value, -1}});
  }

  Series series(std::string_view name, double divisor = 1) {
    std::ranges::sort(edges_, {}, &Edge::time);
    Series series{std::string(name), name.ends_with("_percent") ? "%" : ""};
    double sum = 0;
    int64_t open = 0;
    for (size_t i = 0; i < edges_.size(); ++i) {
      open += edges_[i].opens;
      sum = open == 0 ? 0 : sum + edges_[i].change;  // which leaves no rounding error behind
      if (i + 1 < edges_.size() && edges_[i + 1].time == edges_[i].time) continue;
      if (!series.values.empty() && series.values.back() == sum / divisor) continue;
      series.times.push_back(edges_[i].time);
      series.values.push_back(sum / divisor);
    }
    return series;
  }

 private:
  struct Edge {
    int64_t time = 0;
    double change = 0;
    int64_t opens = 0;
  };

  std::vector<Edge> edges_;
};

struct Stackers {
  Cycles cycles{INT64_MAX, INT64_MIN};
  Stacker states[std::size(said::kStateNames)];
  Stacker resident;
  std::map<model::StringId, Stacker> kernels;
};

}  // namespace

double Series::at(int64_t time) const {
  const auto after = std::ranges::upper_bound(times, time);
  return after == times.begin() ? 0 : values[after - times.begin() - 1];
}

std::optional<double> Series::mean(Cycles cycles) const {
  double sum = 0;
  double length = 0;
  auto next = std::ranges::upper_bound(times, cycles.first);
  double value = at(cycles.first);
  for (int64_t time = cycles.first; time < cycles.second; value = values[next++ - times.begin()]) {
    const int64_t until = next == times.end() ? cycles.second : std::min(*next, cycles.second);
    if (!std::isnan(value)) {
      sum += value * static_cast<double>(until - time);
      length += static_cast<double>(until - time);
    }
    time = until;
    if (next == times.end()) break;
  }
  return length == 0 ? std::nullopt : std::optional(sum / length);
}

double Series::most() const {
  double most = 0;
  for (const double value : values) most = std::fmax(most, value);
  return most;
}

Series Series::thinned(size_t most_values) const {
  if (values.size() <= most_values) return *this;
  Series thin{name, unit};
  for (const Cycles& part : parts_of({times.front(), times.back()}, most_values - 1)) {
    thin.times.push_back(part.first);
    thin.values.push_back(mean(part).value_or(NAN));
  }
  thin.times.push_back(times.back());
  thin.values.push_back(values.back());
  return thin;
}

std::vector<DispatchSeries> wave_series(const WaveTrace& trace, const Selection& selection) {
  const model::TimeRange time = selection.filter().time;
  std::map<uint32_t, Stackers> by_dispatch;
  for (const Wave& wave : trace.waves()) {
    if (!trace.has(selection, wave)) continue;
    const int64_t begin = std::max(wave.begin, trace.cycle_at(wave.dispatch, time.low));
    const int64_t end = std::min(wave.end, trace.cycle_at(wave.dispatch, time.high) + 1);
    Stackers& stackers = by_dispatch[wave.dispatch];
    stackers.cycles = {std::min(stackers.cycles.first, begin), std::max(stackers.cycles.second, end)};
    stackers.resident.add(begin, end);
    stackers.kernels[wave.kernel].add(begin, end);
  }
  trace.for_each_stretch(selection, [&](const Wave& wave, const Stretch& stretch) {
    if (const auto found = by_dispatch.find(wave.dispatch); found != by_dispatch.end())
      found->second.states[static_cast<size_t>(stretch.state)].add(stretch.time,
                                                                   stretch.time + stretch.duration);
  });
  std::vector<DispatchSeries> all;
  for (auto& [dispatch, stackers] : by_dispatch) {
    DispatchSeries& series = all.emplace_back(DispatchSeries{dispatch, stackers.cycles});
    for (size_t state = 0; state < std::size(said::kStateNames); ++state)
      series.states.push_back(stackers.states[state].series(said::kStateNames[state]));
    series.resident = stackers.resident.series("resident");
    for (auto& [kernel, stacker] : stackers.kernels)
      series.kernels.push_back(stacker.series(trace.run().strings[kernel]));
  }
  return all;
}

std::vector<Series> counter_series(const WaveTrace& trace, const Selection& selection, uint32_t dispatch) {
  const model::Run& run = trace.run();
  std::map<model::StringId, std::vector<model::Counter>> by_name;
  selection.for_each_counter([&](const model::Counter& counter) {
    if (run.tracks[counter.track].is_of_process() && run.tracks[counter.track].process == dispatch)
      by_name[counter.name].push_back(counter);
  });
  const int64_t last_ts = std::min(selection.filter().time.high, run.last_event_ns);
  std::map<std::string_view, std::pair<Stacker, double>> sums;
  for (const auto& [name, readings] : by_name) {
    const size_t place = run.strings[name].rfind(said::kCounterPlace);
    if (place == std::string_view::npos) continue;
    auto& [stacker, units] = sums[run.strings[name].substr(0, place)];
    ++units;
    for (size_t i = 0; i < readings.size(); ++i) {
      const int64_t until = i + 1 < readings.size() ? readings[i + 1].ts : last_ts;
      stacker.add(trace.cycle_at(dispatch, readings[i].ts), trace.cycle_at(dispatch, until),
                  readings[i].value);
    }
  }
  std::vector<Series> all;
  all.reserve(sums.size());
  for (auto& [name, sum] : sums) all.push_back(sum.first.series(name, sum.second));
  std::stable_partition(all.begin(), all.end(), [](const Series& series) { return series.unit == "%"; });
  return all;
}

Series derived_series(const std::string& formula, const std::vector<Series>& counters) {
  const Formula parsed(formula);
  std::vector<const Series*> operands;
  for (const std::string& name : parsed.operands()) {
    const auto found = std::ranges::find(counters, name, &Series::name);
    if (found == counters.end()) {
      std::string known;
      for (const Series& counter : counters) known.append(known.empty() ? "" : ", ").append(counter.name);
      throw UsageError(fmt::format("the trace has no counter '{}'", name),
                       known.empty() ? "Trace again with counters." : "It has " + known + ".");
    }
    operands.push_back(&*found);
  }
  Series derived{formula, "", times_of(operands)};
  std::vector<double> values(operands.size());
  for (const int64_t time : derived.times) {
    for (size_t i = 0; i < operands.size(); ++i) values[i] = operands[i]->at(time);
    derived.values.push_back(parsed.value(values).value_or(NAN));
  }
  return derived;
}

std::vector<int64_t> times_of(const std::vector<const Series*>& all) {
  std::vector<int64_t> times;
  for (const Series* series : all) times.insert(times.end(), series->times.begin(), series->times.end());
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

std::vector<Cycles> parts_of(Cycles whole, size_t count) {
  std::vector<Cycles> parts;
  if (whole.second <= whole.first) return parts;
  const int64_t length = (whole.second - whole.first - 1) / static_cast<int64_t>(count) + 1;
  for (int64_t first = whole.first; first < whole.second; first += length)
    parts.emplace_back(first, std::min(first + length, whole.second));
  return parts;
}

}  // namespace wavelens::analysis::waves
