// The call-tree views and the threads view, for a formula.
#include "analysis/derived.hpp"

#include "analysis/costs.hpp"
#include "analysis/report.hpp"
#include "base/error.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;
using Operands = std::vector<int64_t>;

class DerivedView {
 public:
  DerivedView(const Selection& selection, const ReportRequest& request)
      : selection_(selection), run_(selection.run()), request_(request), costs_(selection, request.metric) {}

  Sheet make() {
    Sheet sheet(run_);
    const bool is_tree = request_.view == views::kTopDown || request_.view == views::kBottomUp;
    sheet.lists.push_back(request_.view == views::kThreads ? thread_list()
                          : is_tree                        ? tree_list()
                                                           : flat_list());
    sheet.lists[0].is_ranked = true;
    Operands totals;
    for (size_t i = 0; i < costs_.metrics.size(); ++i) {
      totals.push_back(trees_ ? trees_->operand(i).nodes[0].inclusive : costs_.profiles[i].total);
      sheet.fields.push_back(
          {"total:" + costs_.metrics[i].name, costs_.metrics[i].name, {totals[i], costs_.metrics[i].unit}});
      sheet.main.count += costs_.profiles[i].events;
    }
    sheet.main.metric = request_.metric;
    sheet.main.total = value_of(totals);
    sheet.fields.push_back({"", "Overall", sheet.main.total});
    sheet.heading = request_.metric;
    if (std::holds_alternative<std::monostate>(sheet.main.total.value))
      sheet.note =
          "The formula has no value overall, nor in any row where it is blank, as it divides by zero.";
    return sheet;
  }

 private:
  Datum value_of(const Operands& operands) const { return Datum::real(costs_.value(operands), ""); }

  void make_trees(const FrameKeys& keys) { trees_.emplace(run_.paths, costs_, keys, request_.reshaping); }

  // Text shows the operands only of the value that the rows go by.
  std::vector<SheetColumn> value_columns(bool by_inclusive) const {
    std::vector<SheetColumn> columns = {{"exclusive", "Exclusive", Kind::kNumber, by_inclusive ? 1 : 0},
                                        {"inclusive", "Inclusive", Kind::kNumber, by_inclusive ? 0 : 1}};
    for (const Metric& metric : costs_.metrics) {
      columns.push_back({"exclusive:" + metric.name, by_inclusive ? "" : metric.name, Kind::kNumber, 2});
      columns.push_back({"inclusive:" + metric.name, by_inclusive ? metric.name : "", Kind::kNumber, 2});
    }
    return columns;
  }

  std::vector<Datum> value_cells(std::span<const uint32_t> nodes) const {
    Operands exclusive;
    Operands inclusive;
    std::vector<Datum> cells(2);
    for (size_t i = 0; i < costs_.metrics.size(); ++i) {
      const NodeSums sums = sum_nodes(trees_->operand(i), nodes);
      cells.emplace_back(exclusive.emplace_back(sums.exclusive), costs_.metrics[i].unit);
      cells.emplace_back(inclusive.emplace_back(sums.inclusive), costs_.metrics[i].unit);
    }
    cells[0] = value_of(exclusive);
    cells[1] = value_of(inclusive);
    return cells;
  }

  static void add_function_columns(SheetList& list) {
    list.columns.insert(
        list.columns.end(),
        {{"function", "Function", Kind::kFunction}, {"module", "Module", Kind::kText, 3}, {"kind"}});
  }

  void add_function_cells(SheetRow& row, model::FrameId frame) const {
    row.cells.insert(row.cells.end(), {run_.function_of(frame), run_.module_of(frame),
                                       name_of(run_.paths.frames[frame].kind)});
  }

  SheetList flat_list() {
    const bool has_lines = request_.view == views::kLines;
    const bool by_inclusive = request_.order == Order::kByInclusive;
    const FrameKeys keys = has_lines ? keys_by_line(run_.paths) : keys_by_function(run_.paths);
    make_trees(keys);
    std::vector<std::vector<uint32_t>> nodes_by_key(keys.count);
    for (uint32_t id = 1; id < trees_->ranking().nodes.size(); ++id)
      nodes_by_key[trees_->ranking().nodes[id].key].push_back(id);

    const FlatView view = flat_view(run_, trees_->ranking(), request_.order, request_.limits);
    SheetList list{"rows",
                   by_inclusive ? "By their inclusive share of the operands"
                                : "By their exclusive share of the operands",
                   value_columns(by_inclusive),
                   {},
                   view.left_out};
    if (has_lines) list.columns.insert(list.columns.end(), {{"file", "File", Kind::kFile}, {"line", "Line"}});
    add_function_columns(list);
    for (const FlatRow& flat : view.rows) {
      SheetRow& row = list.rows.emplace_back(SheetRow{value_cells(nodes_by_key[keys.of_frame[flat.frame]])});
      const model::Frame& frame = run_.paths.frames[flat.frame];
      if (has_lines) row.cells.insert(row.cells.end(), {run_.strings[frame.file], Datum::id(frame.line)});
      add_function_cells(row, flat.frame);
    }
    return list;
  }

  SheetList tree_list() {
    const bool is_top_down = request_.view == views::kTopDown;
    make_trees(keys_by_function(run_.paths));
    std::vector<std::vector<Datum>> values;
    const auto on_row = [&](std::span<const uint32_t> nodes) { values.push_back(value_cells(nodes)); };
    TreeView view = is_top_down ? top_down_view(trees_->ranking(), request_.limits, on_row)
                                : bottom_up_view(run_.paths, trees_->ranking(), request_.limits, on_row);

    SheetList list{"rows",
                   is_top_down ? "From callers to callees" : "Each function, with its callers below it",
                   value_columns(is_top_down),
                   {},
                   view.left_out};
    add_function_columns(list);
    list.columns.insert(list.columns.end(), {{"id"}, {"parent"}, {"depth"}, {"recursion"}});
    for (const TreeRow& branch : view.rows) {
      SheetRow& row = list.rows.emplace_back(SheetRow{std::move(values[branch.serial])});
      add_function_cells(row, branch.frame);
      const Datum parent = branch.parent == TreeRow::kNoParent ? Datum() : Datum::id(branch.parent + 1);
      row.cells.insert(row.cells.end(), {Datum::id(std::ssize(list.rows)), parent, Datum::id(branch.depth, 0),
                                         Datum::id(branch.recursion)});
    }
    list.tree = std::move(view.rows);
    return list;
  }

  SheetList thread_list() const {
    SheetList list{"rows", "By their share of the operands", {{"value", "Value"}}};
    std::map<model::TrackId, Operands> by_track;
    for (size_t i = 0; i < costs_.metrics.size(); ++i) {
      list.columns.push_back({"value:" + costs_.metrics[i].name, costs_.metrics[i].name, Kind::kNumber, 2});
      for (const ThreadRow& row : threads_view(selection_, costs_.metrics[i], {}).rows)
        by_track.try_emplace(row.track, costs_.metrics.size()).first->second[i] = row.value;
    }
    list.columns.insert(list.columns.end(), {{"track"},
                                             {"pid", "PID", Kind::kNumber, 3},
                                             {"process", "Process", Kind::kText, 4},
                                             {"tid", "TID"},
                                             {"thread", "Thread", Kind::kText}});
    for (const auto& [id, operands] : by_track) {
      SheetRow& row = list.rows.emplace_back(SheetRow{{value_of(operands)}});
      for (size_t i = 0; i < costs_.metrics.size(); ++i) {
        row.cells.emplace_back(operands[i], costs_.metrics[i].unit);
        row.weight += share_weight(operands[i], costs_.profiles[i].total);
      }
      row.cells.insert(row.cells.end(),
                       {Datum::id(id, 0), Datum::id(run_.process_of(id).pid), run_.process_of(id).name,
                        Datum::id(run_.tracks[id].tid), run_.tracks[id].name});
    }
    list.rank(request_.limits);
    return list;
  }

  const Selection& selection_;
  const model::Run& run_;
  const ReportRequest& request_;
  Costs costs_;
  std::optional<CostTrees> trees_;
};

}  // namespace

Sheet derived_sheet(const Selection& selection, const ReportRequest& request) {
  return DerivedView(selection, request).make();
}

}  // namespace wavelens::analysis
