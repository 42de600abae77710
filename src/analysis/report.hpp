// One view of a run, as data. render/ turns it into text, CSV or JSON.
#pragma once

#include <string>
#include <variant>

#include "analysis/views.hpp"
#include "analysis/views/summary.hpp"
#include "analysis/views/threads.hpp"

namespace wavelens::analysis {

// What a spread is taken over. Unless it is chosen, that is ranks if there are several.
enum class Across { kUnchosen, kRanks, kThreads };

// A part of a thread trace. All count from 1.
struct WaveChoice {
  std::optional<int64_t> number;
  size_t loop = 1;
  std::optional<size_t> iteration;
};

struct ReportRequest {
  std::string_view view = views::kSummary;
  std::string metric;  // or a formula, or empty for the run's default; only for the views that take one
  Filter filter;
  Order order = Order::kByExclusive;  // of lists of functions and lines
  Limits limits;
  Reshaping reshaping;  // of the trees, and of lists of functions and lines
  Across across = Across::kUnchosen;
  WaveChoice wave;
  size_t events_to_explain = 500'000;  // for a summary, which takes an excerpt of a run that has more
};

struct Report {
  const model::Run& run;
  ReportRequest request;
  Metric metric;
  int64_t total = 0;   // of the metric, over all that passed the filter
  int64_t events = 0;  // the samples or spans behind it
  LeftOut left_out;
  std::variant<Summary, TreeView, FlatView, ThreadsView, KernelsView, Sheet> content;
};

// With a formula, the summary gives way to the flat view. Throws Error if the metric or an entry of the
// filter is not in the run.
Report make_report(const model::Run& run, const ReportRequest& asked);

}  // namespace wavelens::analysis
