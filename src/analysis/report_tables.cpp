#include "analysis/report_tables.hpp"

#include <fmt/core.h>

#include <memory>

namespace wavelens::analysis {
namespace {

using model::Run;

// Builds a table over a vector from functions of one row.
template <class Row>
class TableMaker {
 public:
  explicit TableMaker(const std::vector<Row>& rows) : rows_(rows), table_{rows.size(), {}} {}

  template <class Getter>
  TableMaker& add(std::string name, Getter get) {
    table_.columns.push_back(
        {std::move(name), [rows = &rows_, get](size_t i) -> Value { return get((*rows)[i]); }});
    return *this;
  }

  TableMaker& add_id() {
    table_.columns.push_back({"id", [](size_t i) -> Value { return static_cast<int64_t>(i) + 1; }});
    return *this;
  }

  TableMaker& add_function(const Run& run) {
    add("function", [&run](const Row& row) { return run.function_of(row.frame); });
    add("module", [&run](const Row& row) { return text_or_null(run.module_of(row.frame)); });
    return add("kind", [&run](const Row& row) { return name_of(run.paths.frames[row.frame].kind); });
  }

  TableMaker& add_values(int64_t total) {
    add("exclusive", [](const Row& row) { return row.exclusive; });
    add("exclusive_percent", [total](const Row& row) { return percent(row.exclusive, total); });
    add("inclusive", [](const Row& row) { return row.inclusive; });
    return add("inclusive_percent", [total](const Row& row) { return percent(row.inclusive, total); });
  }

  Table take() { return std::move(table_); }

 private:
  const std::vector<Row>& rows_;
  Table table_;
};

Table tree_table(const Report& report, const std::vector<TreeRow>& rows) {
  return TableMaker(rows)
      .add_id()
      .add("parent",
           [](const TreeRow& row) {
             return row.parent == TreeRow::kNoParent ? Value() : Value(int64_t{row.parent} + 1);
           })
      .add("depth", [](const TreeRow& row) { return int64_t{row.depth}; })
      .add_function(report.run)
      .add_values(report.total)
      .add("recursion", [](const TreeRow& row) { return int64_t{row.recursion}; })
      .take();
}

Table flat_table(const Report& report, const FlatView& view) {
  const Run& run = report.run;
  TableMaker maker(view.rows);
  if (report.request.view == views::kLines) {
    maker.add("file", [&run](const FlatRow& row) {
      return text_or_null(run.strings[run.paths.frames[row.frame].file]);
    });
    maker.add("line", [&run](const FlatRow& row) { return at_least(1, run.paths.frames[row.frame].line); });
  }
  return maker.add_function(run).add_values(report.total).take();
}

Table threads_table(const Run& run, const ThreadsView& view) {
  const auto if_busy = [](const ThreadRow& row, Value value) { return row.times.empty() ? Value() : value; };
  return TableMaker(view.rows)
      .add("track", [](const ThreadRow& row) { return int64_t{row.track}; })
      .add("pid", [&run](const ThreadRow& row) { return at_least(1, run.process_of(row.track).pid); })
      .add("process", [&run](const ThreadRow& row) { return text_or_null(run.process_of(row.track).name); })
      .add("tid", [&run](const ThreadRow& row) { return at_least(1, run.tracks[row.track].tid); })
      .add("thread", [&run](const ThreadRow& row) { return text_or_null(run.tracks[row.track].name); })
      .add("value", [](const ThreadRow& row) { return row.value; })
      .add("percent", [&view](const ThreadRow& row) { return percent(row.value, view.total); })
      .add("count", [](const ThreadRow& row) { return row.events; })
      .add("first_ts", [=](const ThreadRow& row) { return if_busy(row, row.times.low); })
      .add("last_ts", [=](const ThreadRow& row) { return if_busy(row, row.times.high); })
      .add("hottest_function",
           [&run](const ThreadRow& row) { return text_or_null(run.function_of(row.hottest)); })
      .take();
}

// Spells out one path at a time: each lasts until the next is asked for.
class PathSpeller {
 public:
  explicit PathSpeller(const Run& run) : run_(&run) {}

  std::string_view operator()(const std::vector<model::FrameId>& frames) const {
    text_->clear();
    for (const model::FrameId frame : frames)
      text_->append(text_->empty() ? "" : ";").append(run_->function_of(frame));
    return *text_;
  }

 private:
  const Run* run_;
  std::shared_ptr<std::string> text_ = std::make_shared<std::string>();
};

// Not for a call path.
Value value_of(const Datum& datum) {
  if (const auto* text = std::get_if<std::string>(&datum.value)) return std::string_view(*text);
  if (const auto* real = std::get_if<double>(&datum.value)) return *real;
  const auto* number = std::get_if<int64_t>(&datum.value);
  return number == nullptr ? Value() : Value(*number);
}

// The file and line that tell a path from others through the same functions.
Value source_of(const Run& run, const Sheet& sheet, const Datum& datum, std::string& text) {
  const auto* path = std::get_if<PathId>(&datum.value);
  const model::Frame& frame = run.paths.frames[path == nullptr ? 0 : sheet.paths->landmarks(*path).best()];
  if (frame.line == 0) return {};
  text = fmt::format("{}:{}", run.strings[frame.file], frame.line);
  return std::string_view(text);
}

void add_sheet(const Run& run, const Sheet& sheet, ReportTables& result) {
  for (const SheetField& field : sheet.fields) {
    if (!field.name.empty()) result.fields.emplace_back(field.name, value_of(field.value));
  }
  for (const SheetList& list : sheet.lists) {
    if (!list.name.empty()) result.tables.emplace_back(list.name, list_table(run, sheet, list));
  }
}

Value real_or_null(std::optional<double> number) {
  return number ? Value(*number) : Value();
}

Table kernels_table(const Run& run, const KernelsView& view) {
  TableMaker maker(view.rows);
  maker.add_id()
      .add("category", [&run](const KernelRow& row) { return run.strings[row.category]; })
      .add("name", [&run](const KernelRow& row) { return run.function_of(row.frame); })
      .add("count", [](const KernelRow& row) { return row.statistics.count; })
      .add("total", [](const KernelRow& row) { return row.statistics.total; })
      .add("percent", [&view](const KernelRow& row) { return percent(row.statistics.total, view.total); })
      .add("mean", [](const KernelRow& row) { return row.statistics.mean(); })
      .add("min", [](const KernelRow& row) { return row.statistics.durations.low; })
      .add("max", [](const KernelRow& row) { return row.statistics.durations.high; })
      .add("bytes", [](const KernelRow& row) { return at_least(0, row.statistics.bytes); })
      .add("launch_paths", [](const KernelRow& row) { return static_cast<int64_t>(row.launches.size()); })
      .add("top_launch_path", [&view, spell = PathSpeller(run)](
                                  const KernelRow& row) { return spell(view.frames_of(row.launches[0])); })
      .add("deviation", [](const KernelRow& row) { return real_or_null(row.statistics.deviation()); })
      .add("occupancy_percent",
           [](const KernelRow& row) { return real_or_null(row.statistics.occupancy_percent()); });
  for (size_t i = 0; i < std::size(kShapeNames); ++i) {
    maker.add(std::string(kShapeNames[i]), [i](const KernelRow& row) {
      return row.shape_count == 0 ? Value() : at_least(0, row.shape[i]);
    });
  }
  return maker.add("shapes", [](const KernelRow& row) { return at_least(1, row.shape_count); }).take();
}

Table launches_table(const Run& run, const KernelsView& view) {
  const auto rows = std::make_shared<std::vector<std::pair<int64_t, LaunchPath>>>();
  for (size_t i = 0; i < view.rows.size(); ++i) {
    for (const LaunchPath& path : view.rows[i].launches) rows->emplace_back(i + 1, path);
  }
  return {rows->size(),
          {{"kernel", [rows](size_t i) -> Value { return (*rows)[i].first; }},
           {"count", [rows](size_t i) -> Value { return (*rows)[i].second.statistics.count; }},
           {"total", [rows](size_t i) -> Value { return (*rows)[i].second.statistics.total; }},
           {"path", [&view, rows, spell = PathSpeller(run)](size_t i) -> Value {
              return spell(view.frames_of((*rows)[i].second));
            }}}};
}

Table losses_table(const Run& run) {
  using format::Loss;
  return TableMaker(run.losses)
      .add("source", [](const Loss& loss) { return std::string_view(loss.source); })
      .add("reason", [](const Loss& loss) { return std::string_view(loss.reason); })
      .add("count", [](const Loss& loss) { return static_cast<int64_t>(loss.count); })
      .add("remedy", [](const Loss& loss) { return text_or_null(loss.remedy); })
      .add("cpu_time", [](const Loss& loss) { return at_least(1, loss.cpu_ns); })
      .take();
}

void add_summary(const Report& report, const Summary& summary, ReportTables& result) {
  namespace fact = format::fact;
  const Run& run = report.run;
  const auto number = [&](std::string_view key) {
    const std::optional<int64_t> value = run.number_fact(key);
    return value ? Value(*value) : Value();
  };
  result.fields.insert(
      result.fields.end(),
      {{"command", text_or_null(run.fact(fact::kCommand))},
       {"host", text_or_null(run.fact(fact::kHost))},
       {"exit_code", number(fact::kExitCode)},
       {"exit_signal", number(fact::kExitSignal)},
       {"wall_time", number(fact::kWallNs)},
       {"cpu_time", report.run.is_imported() && summary.cpu_samples == 0 ? Value() : summary.cpu_time},
       {"user_time", number(fact::kUserNs)},
       {"system_time", number(fact::kSystemNs)},
       {"gpu_time", run.gpu_frames.empty() ? Value() : Value(summary.gpu.total)},
       {"incomplete", summary.incomplete},
       {"processes", summary.processes},
       {"threads", summary.threads},
       {"sampler", text_or_null(run.fact(fact::kSampler))},
       {"rate_hz", number(fact::kRateHz)},
       {"wait_time", at_least(0, summary.wait_time)},
       {"runnable_time", at_least(0, summary.runnable_time)},
       {"gil_wait_time", at_least(0, summary.gil_wait_time)},
       {"window_time", number(fact::kWindowNs)},
       {"calls", has_function_calls(run) ? Value(summary.calls.all()) : Value()}});
  result.tables = {{"functions", flat_table(report, summary.functions)},
                   {"hot_path", tree_table(report, summary.hot_path)},
                   {"kernels", kernels_table(run, summary.gpu)},
                   {"findings", list_table(run, *summary.findings, summary.findings->lists[0])}};
}

}  // namespace

Table list_table(const Run& run, const Sheet& sheet, const SheetList& list) {
  Table table{list.size(), {}};
  for (size_t at = 0; at < list.columns.size(); ++at) {
    if (list.columns[at].name.empty()) continue;
    table.columns.push_back({list.columns[at].name, [&sheet, &list, at, spell = PathSpeller(run)](size_t i) {
                               const Datum& datum = list.row(i).cells[at];
                               const auto* path = std::get_if<PathId>(&datum.value);
                               return path == nullptr ? value_of(datum)
                                                      : Value(spell(sheet.paths->frames(*path)));
                             }});
  }
  for (size_t at = 0; at < list.columns.size(); ++at) {
    if (list.columns[at].kind != SheetColumn::Kind::kCallPath) continue;
    table.columns.push_back({list.columns[at].name + "_source",
                             [&run, &sheet, &list, at, text = std::make_shared<std::string>()](size_t i) {
                               return source_of(run, sheet, list.row(i).cells[at], *text);
                             }});
  }
  return table;
}

ReportTables tables_of(const Report& report) {
  const Run& run = report.run;
  const auto* sheet = std::get_if<Sheet>(&report.content);
  ReportTables result;
  result.fields = {{"view", report.request.view},
                   {"metric", text_or_null(report.metric.name)},
                   {"unit", text_or_null(report.metric.unit)},
                   {"total", sheet == nullptr ? Value(report.total) : value_of(sheet->main.total)},
                   {"count", report.events},
                   {"left_out", report.left_out.rows}};
  if (const auto* summary = std::get_if<Summary>(&report.content)) add_summary(report, *summary, result);
  if (const auto* view = std::get_if<TreeView>(&report.content))
    result.tables = {{"rows", tree_table(report, view->rows)}};
  if (const auto* view = std::get_if<FlatView>(&report.content))
    result.tables = {{"rows", flat_table(report, *view)}};
  if (const auto* view = std::get_if<ThreadsView>(&report.content))
    result.tables = {{"rows", threads_table(run, *view)}};
  if (const auto* view = std::get_if<KernelsView>(&report.content)) {
    result.tables = {{"rows", kernels_table(run, *view)}, {"launches", launches_table(run, *view)}};
  }
  if (sheet != nullptr) add_sheet(run, *sheet, result);
  result.tables.emplace_back("losses", losses_table(run));
  return result;
}

}  // namespace wavelens::analysis
