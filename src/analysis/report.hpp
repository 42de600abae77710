// One view of a run, as data. render/ turns it into text, CSV or JSON.
#pragma once

#include <array>
#include <string>
#include <variant>

#include "analysis/views/summary.hpp"
#include "analysis/views/threads.hpp"

namespace wavelens::analysis {

enum class View { kSummary, kTopDown, kBottomUp, kFlat, kLines, kThreads, kKernels };

constexpr std::array<std::string_view, 7> kViewNames = {"summary", "top-down", "bottom-up", "flat",
                                                        "lines",   "threads",  "kernels"};

struct ReportRequest {
  View view = View::kSummary;
  std::string metric{format::kCpuTime};  // the kernels view always shows GPU time
  Filter filter;
  Order order = Order::kByExclusive;  // of lists of functions and lines
  Limits limits;
};

struct Report {
  const model::Run& run;
  ReportRequest request;
  Metric metric;
  int64_t total = 0;   // of the metric, over all that passed the filter
  int64_t events = 0;  // the samples or spans behind it
  LeftOut left_out;
  std::variant<Summary, TreeView, FlatView, ThreadsView, KernelsView> content;
};

// Throws Error if the metric or an entry of the filter is not in the run.
Report make_report(const model::Run& run, const ReportRequest& request);

// What keeps a view to a screen or two.
Limits limits_for_reading(View view);

}  // namespace wavelens::analysis
