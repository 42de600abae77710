#include "analysis/render/report_data.hpp"

#include "analysis/render/data_formats.hpp"
#include "analysis/report_tables.hpp"

namespace wavelens::analysis::render {
namespace {

using Rows = std::vector<std::vector<Value>>;

Rows summary_rows(const model::Run& run, const Summary& summary, const ReportTables& tables) {
  Rows rows;
  const auto add = [&](std::string_view section, std::string_view name, Value value) {
    rows.push_back({section, name, value});
  };
  for (const auto& [name, value] : tables.fields) add("run", name, value);
  for (const FlatRow& row : summary.functions.rows)
    add("function", run.function_of(row.frame), row.exclusive);
  for (const TreeRow& row : summary.hot_path) add("hot_path", run.function_of(row.frame), row.inclusive);
  for (const KernelRow& row : summary.gpu.rows)
    add(run.strings[row.category], run.function_of(row.frame), row.statistics.total);
  for (const format::Loss& loss : run.losses) add("loss", loss.reason, static_cast<int64_t>(loss.count));
  return rows;
}

}  // namespace

void write_csv(const Report& report, const Sink& sink) {
  const ReportTables tables = tables_of(report);
  const auto* summary = std::get_if<Summary>(&report.content);
  if (summary == nullptr) return write_csv(rows_of(tables.tables[0].second), sink);
  const Rows rows = summary_rows(report.run, *summary, tables);
  size_t next = 0;
  write_csv({{"section", "name", "value"}, [&] { return next < rows.size() ? &rows[next++] : nullptr; }},
            sink);
}

void write_json(const Report& report, const Sink& sink) {
  const ReportTables tables = tables_of(report);
  std::string_view separator = "{\n";
  const auto write_key = [&](const std::string& name) {
    sink(std::exchange(separator, ",\n"));
    sink(to_json(name) + ": ");
  };
  for (const auto& [name, value] : tables.fields) {
    write_key(name);
    sink(to_json(value));
  }
  for (const auto& [name, table] : tables.tables) {
    write_key(name);
    write_json_array(rows_of(table), sink);
  }
  sink("\n}\n");
}

}  // namespace wavelens::analysis::render
