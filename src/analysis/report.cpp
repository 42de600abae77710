#include "analysis/report.hpp"

namespace wavelens::analysis {
namespace {

template <class Content>
void set_content(Report& report, int64_t total, int64_t events, LeftOut left_out, Content& content) {
  report.total = total;
  report.events = events;
  report.left_out = left_out;
  report.content = std::move(content);
}

void add_call_tree_view(Report& report, const Selection& selection) {
  const ReportRequest& request = report.request;
  const model::CallPaths& paths = report.run.paths;
  const Profile profile = make_profile(selection, report.metric);
  const FrameKeys keys = request.view == View::kLines ? keys_by_line(paths) : keys_by_function(paths);
  const CallTree tree = make_call_tree(paths, profile, keys, Recursion::kMerge);
  if (request.view == View::kFlat || request.view == View::kLines) {
    FlatView view = flat_view(report.run, tree, request.order, request.limits);
    return set_content(report, profile.total, profile.events, view.left_out, view);
  }
  TreeView view = request.view == View::kTopDown ? top_down_view(tree, request.limits)
                                                 : bottom_up_view(paths, tree, request.limits);
  set_content(report, profile.total, profile.events, view.left_out, view);
}

}  // namespace

Report make_report(const model::Run& run, const ReportRequest& request) {
  const Selection selection(run, request.filter);
  const Metric gpu_time{std::string(kGpuTime), "ns", std::nullopt};
  Report report{run, request, request.view == View::kKernels ? gpu_time : find_metric(run, request.metric)};
  if (request.view == View::kSummary) {
    Summary summary = summarize(selection, report.metric, request.order, request.limits);
    set_content(report, summary.total, summary.events, summary.functions.left_out, summary);
  } else if (request.view == View::kThreads) {
    ThreadsView view = threads_view(selection, report.metric, request.limits);
    set_content(report, view.total, view.events, view.left_out, view);
  } else if (request.view == View::kKernels) {
    KernelsView view = kernels_view(selection, request.limits);
    set_content(report, view.total, view.events, view.left_out, view);
  } else {
    add_call_tree_view(report, selection);
  }
  return report;
}

Limits limits_for_reading(View view) {
  switch (view) {
    case View::kSummary:
      return {.rows = 10};
    case View::kTopDown:
      return {.min_percent = 1};
    case View::kBottomUp:
      return {.rows = 60, .depth = 5};
    case View::kKernels:
      return {.rows = 20};
    default:
      return {.rows = 40};
  }
}

}  // namespace wavelens::analysis
