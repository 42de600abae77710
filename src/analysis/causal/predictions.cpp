#include "analysis/causal/predictions.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

namespace wavelens::analysis {
namespace {

constexpr size_t kBaselinesOnEachSide = 2;
// The most degrees of freedom that a place's other speed-ups lend to one that has had few experiments.
constexpr double kMostLentFreedom = 4;

double square(double number) {
  return number * number;
}

double real(int64_t number) {
  return static_cast<double>(number);
}

// Student's t for 95%, on both sides.
double t_value(double freedom) {
  constexpr double kFirst[] = {12.71, 4.30, 3.18, 2.78, 2.57};
  return freedom <= std::size(kFirst) ? kFirst[static_cast<size_t>(freedom) - 1]
                                      : 1.96 + 2.37 / freedom + 3.3 / square(freedom);
}

// Those of one point.
class Baselines {
 public:
  Baselines(const std::vector<Experiment>& experiments, std::string_view subject) {
    for (const Experiment& experiment : experiments) {
      const auto outcome = experiment.outcomes.find(subject);
      if (experiment.speedup != 0 || outcome == experiment.outcomes.end()) continue;
      std::vector<Row>& rows = by_series_[experiment.series];
      rows.push_back({experiment.ts, real(outcome->second.count), real(outcome->second.time_ns)});
      if (rows.size() == 1) continue;
      // Differences between neighbours leave out a slow drift, as the comparisons do.
      const double before = rows[rows.size() - 2].mean_ns();
      const double now = rows.back().mean_ns();
      squares_ += square(2 * (now - before) / (now + before)) / 2;
      ++freedom_;
    }
  }

  // The mean time of those round an experiment, which are added to `used`.
  std::optional<double> mean_ns_around(const Experiment& experiment, std::set<int64_t>& used) const {
    const auto series = by_series_.find(experiment.series);
    if (series == by_series_.end()) return std::nullopt;
    const std::vector<Row>& rows = series->second;
    const size_t next = std::ranges::lower_bound(rows, experiment.ts, {}, &Row::ts) - rows.begin();
    Row sum;
    for (size_t i = next - std::min(next, kBaselinesOnEachSide);
         i < std::min(rows.size(), next + kBaselinesOnEachSide); ++i) {
      sum.count += rows[i].count;
      sum.time_ns += rows[i].time_ns;
      used.insert(rows[i].ts);
    }
    return sum.mean_ns();
  }

  // Of one experiment, relative to its mean.
  double variance() const { return freedom_ == 0 ? 0 : squares_ / freedom_; }

 private:
  struct Row {
    int64_t ts = 0;
    double count = 0;
    double time_ns = 0;

    double mean_ns() const { return time_ns / count; }
  };

  std::map<int64_t, std::vector<Row>> by_series_;
  double squares_ = 0;
  double freedom_ = 0;
};

// The experiments of one place and speed-up.
struct Comparisons {
  struct Pair {
    double time_ns;
    double baseline_ns;  // for the same count
  };

  std::vector<Pair> pairs;
  std::set<int64_t> baselines;
};

// What they show. Times are relative to the baseline's.
struct Fit {
  double ratio = 0;
  double count = 0;
  double squares = 0;  // of the experiments' deviations
};

// A ratio of sums, so that each phase of the program counts by how long it lasts.
Fit fit_of(const Comparisons& comparisons) {
  double time_ns = 0;
  double baseline_ns = 0;
  for (const Comparisons::Pair& pair : comparisons.pairs) {
    time_ns += pair.time_ns;
    baseline_ns += pair.baseline_ns;
  }
  Fit fit{time_ns / baseline_ns, real(std::ssize(comparisons.pairs))};
  for (const Comparisons::Pair& pair : comparisons.pairs)
    fit.squares += square((pair.time_ns - fit.ratio * pair.baseline_ns) / (baseline_ns / fit.count));
  return fit;
}

// A weighted sum of one place's gains, in percent. A speed-up adds noise of its own, so the baselines give
// only the least that an experiment's can be, and there is no interval until a speed-up has been repeated.
class GainSum {
 public:
  GainSum(const std::map<int64_t, Comparisons>& by_speedup, const Baselines& baselines)
      : baseline_variance_(baselines.variance()) {
    for (const auto& [speedup, comparisons] : by_speedup) {
      const Fit fit = fit_of(comparisons);
      all_squares_ += fit.squares;
      all_freedom_ += fit.count - 1;
    }
  }

  void add(const Comparisons& comparisons, double weight) {
    const Fit fit = fit_of(comparisons);
    value_ += weight * (1 - fit.ratio);
    // Gains that share a baseline share its error.
    for (const int64_t baseline : comparisons.baselines)
      baseline_weights_[baseline] += weight * fit.ratio / real(std::ssize(comparisons.baselines));
    if (all_freedom_ == 0) return;
    const double others = all_freedom_ - (fit.count - 1);
    const double lent = std::min(others, kMostLentFreedom);
    const double freedom = fit.count - 1 + lent;
    const double squares = fit.squares + (lent == 0 ? 0 : lent * (all_squares_ - fit.squares) / others);
    variance_ +=
        square(weight) * std::max(squares / freedom, square(fit.ratio) * baseline_variance_) / fit.count;
    freedom_ = std::min(freedom_ + freedom, all_freedom_);
  }

  Estimate estimate() const {
    if (freedom_ == 0) return {100 * value_};
    double variance = variance_;
    for (const auto& [baseline, weight] : baseline_weights_) variance += square(weight) * baseline_variance_;
    return {100 * value_, 100 * t_value(freedom_) * std::sqrt(variance)};
  }

 private:
  double baseline_variance_;
  double all_squares_ = 0;
  double all_freedom_ = 0;
  double value_ = 0;
  double variance_ = 0;
  double freedom_ = 0;
  std::map<int64_t, double> baseline_weights_;
};

Estimate impact_of(const std::map<int64_t, Comparisons>& by_speedup, const Baselines& baselines) {
  double squares = 0;
  for (const auto& [speedup, comparisons] : by_speedup)
    squares += real(std::ssize(comparisons.pairs)) * square(real(speedup));
  GainSum sum(by_speedup, baselines);
  for (const auto& [speedup, comparisons] : by_speedup)
    sum.add(comparisons, real(std::ssize(comparisons.pairs)) * real(speedup) / squares);
  return sum.estimate();
}

struct Evidence {
  const Experiment* first = nullptr;
  double cpu_ns = 0;
  double place_cpu_ns = 0;
  std::map<int64_t, Comparisons> by_speedup;
};

Prediction prediction_of(std::string_view subject, const Evidence& evidence, const Baselines& baselines) {
  const size_t colon = std::min(subject.find(':'), subject.size());
  Prediction prediction{.kind = subject.substr(0, colon),
                        .point = subject.substr(std::min(colon + 1, subject.size())),
                        .name = evidence.first->name,
                        .place = evidence.first->place,
                        .cpu_percent = 100 * evidence.place_cpu_ns / std::max(evidence.cpu_ns, 1.0)};
  for (const auto& [speedup, comparisons] : evidence.by_speedup) {
    GainSum gain(evidence.by_speedup, baselines);
    gain.add(comparisons, 1);
    prediction.gains[speedup] = {gain.estimate(), std::ssize(comparisons.pairs)};
    prediction.experiments += std::ssize(comparisons.pairs);
  }
  prediction.impact = impact_of(evidence.by_speedup, baselines);
  return prediction;
}

// Which file a function was first met in, or which function a line, may differ from command to command.
auto place_key(const model::Run& run, const Experiment& experiment) {
  const model::Frame& frame = run.paths.frames[experiment.place];
  const bool has_own_file = frame.line != 0 || frame.kind == format::FrameKind::kPython;
  return std::tuple(experiment.name, run.function_row(experiment.place).module,
                    has_own_file ? frame.file : 0);
}

std::vector<Prediction> predict_for(const model::Run& run, const std::vector<Experiment>& experiments,
                                    std::string_view subject) {
  const Baselines baselines(experiments, subject);
  std::map<std::tuple<model::StringId, model::StringId, model::StringId>, Evidence> places;
  for (const Experiment& experiment : experiments) {
    const auto outcome = experiment.outcomes.find(subject);
    if (experiment.speedup <= 0 || outcome == experiment.outcomes.end()) continue;
    std::set<int64_t> used;
    const std::optional<double> mean_ns = baselines.mean_ns_around(experiment, used);
    if (!mean_ns) continue;
    Evidence& evidence = places[place_key(run, experiment)];
    if (evidence.first == nullptr) evidence.first = &experiment;
    evidence.cpu_ns += real(experiment.cpu_ns);
    evidence.place_cpu_ns += real(experiment.place_cpu_ns);
    Comparisons& comparisons = evidence.by_speedup[experiment.speedup];
    comparisons.pairs.push_back({real(outcome->second.time_ns), *mean_ns * real(outcome->second.count)});
    comparisons.baselines.merge(used);
  }
  std::vector<Prediction> predictions;
  predictions.reserve(places.size());
  for (const auto& [key, evidence] : places)
    predictions.push_back(prediction_of(subject, evidence, baselines));
  std::ranges::stable_sort(predictions, std::greater(),
                           [](const Prediction& one) { return one.impact.value; });
  for (size_t i = 0; i < predictions.size(); ++i) predictions[i].rank = static_cast<int64_t>(i + 1);
  return predictions;
}

}  // namespace

std::vector<Prediction> predict(const model::Run& run, const std::vector<Experiment>& experiments) {
  std::set<std::string_view> subjects;
  for (const Experiment& experiment : experiments) {
    for (const auto& [subject, outcome] : experiment.outcomes) subjects.insert(subject);
  }
  std::vector<Prediction> predictions;
  for (const std::string_view subject : subjects)
    std::ranges::move(predict_for(run, experiments, subject), std::back_inserter(predictions));
  return predictions;
}

}  // namespace wavelens::analysis
