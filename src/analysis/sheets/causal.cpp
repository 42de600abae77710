#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/causal/predictions.hpp"
#include "analysis/report.hpp"
#include "base/text.hpp"
#include "format/causal/names.hpp"

namespace wavelens::analysis {
namespace {

namespace fact = format::causal::fact;
using Kind = SheetColumn::Kind;

constexpr std::string_view kMoreExperiments =
    "Raise --runs, run the same command again with the same -o, or spend them on less with --top and "
    "--speedups.";

bool has_causal(const model::Run& run) {
  return run.facts.contains(fact::kProgram);
}

std::string estimate_text(const Estimate& estimate, int digits, std::string_view unit) {
  const double value = std::abs(estimate.value) < 0.5 * std::pow(10, -digits) ? 0 : estimate.value;
  return fmt::format("{:.{}f}{} ±{}", value, digits, unit,
                     estimate.error ? fmt::format("{:.{}f}", *estimate.error, digits) : "?");
}

std::string subject_text(const Prediction& prediction) {
  if (prediction.kind == format::causal::kind::kEndToEnd) return "the whole run";
  return fmt::format("{} of {}", prediction.kind, prediction.point);
}

std::vector<SheetColumn> columns_for(const std::set<int64_t>& speedups, bool has_several_subjects) {
  std::vector<SheetColumn> columns = {{"", has_several_subjects ? "Measured" : "", Kind::kText},
                                      {"kind", "", Kind::kText},
                                      {"point", "", Kind::kText},
                                      {"rank"},
                                      {"", "Impact"},
                                      {"impact"},
                                      {"impact_error"}};
  for (const int64_t speedup : speedups) {
    columns.push_back(
        {"", fmt::format("Gain at {}%", speedup), Kind::kNumber, speedup == *speedups.rbegin() ? 0 : 1});
    columns.push_back({fmt::format("gain_{}", speedup)});
    columns.push_back({fmt::format("error_{}", speedup)});
  }
  columns.insert(columns.end(), {{"cpu_percent", "CPU"},
                                 {"experiments", "Tries", Kind::kNumber, 2},
                                 {"place", "Place", Kind::kFunction},
                                 {"function", "", Kind::kFunction},
                                 {"file", "", Kind::kFile},
                                 {"line"},
                                 {"module", "", Kind::kText}});
  return columns;
}

SheetRow row_of(const model::Run& run, const Prediction& prediction, const std::set<int64_t>& speedups) {
  const model::Frame& frame = run.paths.frames[prediction.place];
  std::vector<Datum> cells = {subject_text(prediction),
                              prediction.kind,
                              prediction.point,
                              Datum::id(prediction.rank),
                              estimate_text(prediction.impact, 2, ""),
                              Datum::real(prediction.impact.value, ""),
                              Datum::real(prediction.impact.error, "")};
  for (const int64_t speedup : speedups) {
    const auto gain = prediction.gains.find(speedup);
    if (gain == prediction.gains.end()) {
      cells.resize(cells.size() + 3);
      continue;
    }
    const Estimate& percent = gain->second.percent;
    cells.insert(cells.end(), {estimate_text(percent, 1, "%"), Datum::real(percent.value, "%"),
                               Datum::real(percent.error, "%")});
  }
  cells.insert(cells.end(), {Datum::real(prediction.cpu_percent, "%"),
                             {prediction.experiments, "count"},
                             run.strings[prediction.name],
                             run.function_of(prediction.place),
                             run.strings[frame.file],
                             Datum::id(frame.line),
                             run.module_of(prediction.place)});
  return {std::move(cells)};
}

SheetList ranking_of(const model::Run& run, const std::vector<Prediction>& predictions) {
  std::set<int64_t> speedups;
  for (const Prediction& prediction : predictions) {
    for (const auto& [speedup, gain] : prediction.gains) speedups.insert(speedup);
  }
  const bool has_several = std::ranges::count(predictions, 1, &Prediction::rank) > 1;
  const bool has_one = !has_several && !predictions.empty();
  SheetList list{"rows",
                 has_one ? "By the effect on " + printable(subject_text(predictions[0])) : "By effect",
                 columns_for(speedups, has_several)};
  for (const Prediction& prediction : predictions) {
    list.rows.push_back(row_of(run, prediction, speedups));
    list.rows.back().weight = std::ssize(predictions) - std::ssize(list.rows) + 1;
    if (run.paths.frames[prediction.place].line != 0) list.columns.end()[-4].title = "Function";
  }
  return list;
}

// What each run said of itself, from the first.
std::vector<std::string_view> run_remarks(const model::Run& run, std::string_view prefix) {
  std::vector<std::string_view> remarks;
  for (const auto& [key, value] : run.facts) {
    if (key.starts_with(prefix)) remarks.push_back(value);
  }
  return remarks;
}

// Those of the last run that had any, since its experiments are still in the result.
std::string cautions_of(const model::Run& run) {
  std::string_view last;
  for (const std::string_view cautions : run_remarks(run, fact::kCautionPrefix)) {
    if (!cautions.empty()) last = cautions;
  }
  return printable(last);
}

std::string lack_of_predictions(const std::vector<Experiment>& experiments) {
  if (experiments.empty()) {
    return "No experiment was made. With no progress point each takes a whole run, after one to find the hot "
           "code and one as a baseline. Raise --runs to 3 or more, or leave it out.";
  }
  const bool is_end_to_end = experiments.back().outcomes.contains(format::causal::kind::kEndToEnd);
  return fmt::format(
      "Too few experiments: {}, and a prediction needs a baseline and a speed-up from one command. {}",
      experiments.size() == 1 ? "there was 1" : fmt::format("there were {}", experiments.size()),
      is_end_to_end ? "Each command's first run only finds the hot code, so give --runs 3 or more."
                    : "Make the run longer, raise --runs, or shorten --experiment.");
}

std::string doubts(const std::vector<Experiment>& experiments, const std::vector<Prediction>& predictions) {
  constexpr double kWideError = 0.15;
  constexpr double kNotableShare = 0.1;
  std::string text;
  const auto is_vague = [](const Prediction& one) {
    return one.experiments < 3 || one.impact.error.value_or(1) > kWideError;
  };
  if (std::ranges::any_of(predictions, is_vague))
    text += fmt::format(" There were too few experiments for a firm result. {}", kMoreExperiments);
  const auto share = [&](int64_t Experiment::*part) {
    double sum = 0;
    double cpu_ns = 1;
    for (const Experiment& experiment : experiments) {
      if (experiment.is_disturbed) continue;
      sum += static_cast<double>(experiment.*part);
      cpu_ns += static_cast<double>(experiment.cpu_ns);
    }
    return sum / cpu_ns;
  };
  if (const double waited = share(&Experiment::preempted_ns); waited > kNotableShare) {
    text += fmt::format(
        " Threads waited for a CPU {:.0f}% as long as they ran, which makes the predictions less sure. Use "
        "an "
        "idle machine, with a core for each busy thread.",
        100 * waited);
  }
  if (const double unplaced = share(&Experiment::unplaced_cpu_ns); unplaced > kNotableShare) {
    text += fmt::format(
        " {:.0f}% of the time was in code that had not been seen before, and so could not be "
        "sped up. Longer runs make that less.",
        100 * unplaced);
  }
  return text;
}

Sheet causal_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  const std::vector<Experiment> experiments = experiments_of(selection);
  const std::vector<Prediction> predictions = predict(run, experiments);
  Sheet sheet(run);
  sheet.heading = "What speeding up each place would gain";
  sheet.lists = {ranking_of(run, predictions)};
  if (!has_causal(run)) {
    sheet.note = "The recording has no experiments. Make them with `wavelens causal -- COMMAND`.";
    return sheet;
  }
  const std::vector<std::string_view> remarks = run_remarks(run, fact::kRunPrefix);
  sheet.fields = {
      {"runs", "Runs", {std::ssize(remarks), "count"}},
      {"experiments", "Experiments", {std::ssize(experiments), "count"}},
      {"baselines", "Baselines", {std::ranges::count(experiments, 0, &Experiment::speedup), "count"}},
      {"disturbed", "Disturbed", {std::ranges::count(experiments, true, &Experiment::is_disturbed), "count"}},
      {"scope", "Scope", run.fact(fact::kScope)}};
  if (!remarks.empty()) sheet.note = printable(remarks.back());
  if (predictions.empty()) {
    if (sheet.note.empty()) sheet.note = lack_of_predictions(experiments) + cautions_of(run);
    return sheet;
  }
  sheet.add_note(
      "A gain is the share of the time that would be saved if the place took that much less, ± a 95% "
      "interval. Impact is the gain for each percent of speed-up." +
      cautions_of(run) + doubts(experiments, predictions));
  return sheet;
}

}  // namespace

const SheetView kCausalSheet{has_causal, causal_sheet};

}  // namespace wavelens::analysis
