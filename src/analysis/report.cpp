#include "analysis/report.hpp"

#include "analysis/coverage.hpp"
#include "analysis/derived.hpp"
#include "analysis/parallel/ranks.hpp"
#include "analysis/sheets/finding_list.hpp"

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
  const FrameKeys keys = request.view == views::kLines ? keys_by_line(paths) : keys_by_function(paths);
  const CallTree tree = make_call_tree(paths, profile, keys, Recursion::kMerge, request.reshaping);
  const int64_t total = tree.nodes[0].inclusive;
  if (request.view == views::kFlat || request.view == views::kLines) {
    FlatView view = flat_view(report.run, tree, request.order, request.limits);
    return set_content(report, total, profile.events, view.left_out, view);
  }
  TreeView view = request.view == views::kTopDown ? top_down_view(tree, request.limits)
                                                  : bottom_up_view(paths, tree, request.limits);
  set_content(report, total, profile.events, view.left_out, view);
}

Report sheet_report(const model::Run& run, const ReportRequest& request, Sheet sheet) {
  for (SheetList& list : sheet.lists) list.rank(request.limits);
  return {run,
          request,
          {sheet.main.metric, sheet.main.unit},
          0,
          sheet.main.count,
          sheet.lists.at(0).left_out,
          std::move(sheet)};
}

// An empty view of part of a run says nothing of the rest.
Sheet explained_sheet(const SheetView& view, const Selection& selection, const ReportRequest& request) {
  Sheet sheet = view.make(selection, request);
  // What a view says of how to record its data does not apply to another tool's files.
  if (selection.run().is_imported() && !view.has_data(selection.run()) && sheet.lists[0].size() == 0 &&
      &view != &kRooflineSheet)
    sheet.note = "The files have nothing for this view. The summary names those that have data.";
  const bool goes_by_rank = &view == &kRanksSheet || &view == &kMpiSheet || &view == &kMessagesSheet;
  if (goes_by_rank && Ranks(selection.run()).job_count() > 1)
    sheet.add_note(
        "There are several jobs, whose ranks have the same numbers. Choose one with --process, or --from and "
        "--to.");
  const Coverage coverage(selection.run());
  if (coverage.is_nothing && !view.has_data(selection.run())) sheet.note.clear();
  if (coverage.is_nothing || !view.has_data(selection.run())) sheet.add_note(coverage.explanation());
  return sheet;
}

void add_findings(const model::Run& run, const ReportRequest& request, Summary& summary) {
  const Filter& filter = request.filter;
  summary.explanation = std::make_shared<explain::Explanation>(
      filter.keeps_all_tracks() && filter.names.empty()
          ? explain::explain(run, filter.time, request.events_to_explain)
          : explain::Explanation());
  summary.findings = std::make_shared<Sheet>(findings_sheet(run, *summary.explanation));
}

}  // namespace

Report make_report(const model::Run& run, const ReportRequest& asked) {
  ReportRequest request = asked;
  if (request.metric.empty()) request.metric = default_metric(run);
  const Selection selection(run, request.filter);
  if (const SheetView* sheet = find_view(request.view).sheet)
    return sheet_report(run, request, explained_sheet(*sheet, selection, request));
  if (request.view != views::kKernels && is_derived(run, request.metric)) {
    ReportRequest listed = request;
    if (request.view == views::kSummary) listed.view = views::kFlat;
    return sheet_report(run, listed, derived_sheet(selection, listed));
  }
  const Metric gpu_time{std::string(kGpuTime), "ns", std::nullopt};
  Report report{run, request,
                request.view == views::kKernels ? gpu_time : find_plain_metric(run, request.metric)};
  check_has_times(selection, report.metric);
  if (request.view == views::kSummary) {
    Summary summary = summarize(selection, report.metric, request.order, request.limits);
    add_findings(run, request, summary);
    set_content(report, summary.total, summary.events, summary.functions.left_out, summary);
  } else if (request.view == views::kThreads) {
    ThreadsView view = threads_view(selection, report.metric, request.limits);
    set_content(report, view.total, view.events, view.left_out, view);
  } else if (request.view == views::kKernels) {
    KernelsView view = kernels_view(selection, request.limits);
    set_content(report, view.total, view.events, view.left_out, view);
  } else {
    add_call_tree_view(report, selection);
  }
  return report;
}

}  // namespace wavelens::analysis
