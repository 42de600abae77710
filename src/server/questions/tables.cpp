#include <algorithm>
#include <array>

#include "analysis/render/path_text.hpp"
#include "analysis/render/short_name.hpp"
#include "analysis/report_tables.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "server/questions/costs.hpp"
#include "server/questions/questions.hpp"
#include "server/questions/sheets.hpp"

namespace wavelens::server {
namespace {

using analysis::Datum;
using analysis::SheetColumn;
using analysis::SheetList;

class SheetWriter {
 public:
  SheetWriter(const model::Run& run, const analysis::Sheet& sheet, Json& json)
      : run_(run), sheet_(sheet), json_(json), functions_(run) {}

  void write() {
    json_.field("heading", sheet_.heading);
    json_.field("note", sheet_.note);
    json_.list("fields", sheet_.fields, [&](const analysis::SheetField& field) {
      if (!field.title.empty()) json_.tuple(trimmed(field.title), [&] { write_cell(field.value, false); });
    });
    json_.list("lists", sheet_.lists, [&](const SheetList& list) {
      if (!list.title.empty()) json_.object([&] { write_list(list); });
    });
    functions_.write(json_);
  }

 private:
  void write_list(const SheetList& list) {
    constexpr std::string_view kKinds[] = {"number", "text", "file", "function", "path"};
    json_.field("name", list.name);
    json_.field("title", list.title);
    json_.field("left_out", list.left_out.rows);
    json_.objects("columns", list.columns, [&](const SheetColumn& column) {
      json_.field("name", column.name);
      json_.field("title", column.title);
      json_.field("kind", kKinds[static_cast<size_t>(column.kind)]);
    });
    json_.field("rows", [&] {
      json_.array([&] {
        for (size_t i = 0; i < list.size(); ++i) json_.object([&] { write_row(list, list.row(i)); });
      });
    });
  }

  void write_row(const SheetList& list, const analysis::SheetRow& row) {
    json_.list("cells", row.cells, [&](const Datum& datum) { write_cell(datum, list.has_brief_paths); });
    if (const model::FrameId frame = gpu_work_of(list, row)) json_.field("fn", functions_.place_of(frame));
    if (row.remarks.empty()) return;
    json_.list("remarks", row.remarks, [&](const analysis::SheetRow::Remark& remark) {
      json_.tuple(trimmed(remark.lead), [&] { write_path(remark.path, false); });
    });
  }

  model::FrameId gpu_work_of(const SheetList& list, const analysis::SheetRow& row) const {
    for (size_t i = 0; i < list.columns.size(); ++i) {
      const auto* name = std::get_if<std::string>(&row.cells[i].value);
      if (list.columns[i].name != "name" || name == nullptr) continue;
      const auto frame = run_.gpu_frames.find(run_.strings.find(*name).value_or(0));
      if (frame != run_.gpu_frames.end() && frame->first != 0) return frame->second;
    }
    return 0;
  }

  void write_cell(const Datum& datum, bool is_brief) {
    if (const auto* text = std::get_if<std::string>(&datum.value)) return json_.value(printable(*text));
    if (const auto* real = std::get_if<double>(&datum.value)) return json_.tuple(*real, datum.unit);
    if (const auto* path = std::get_if<analysis::PathId>(&datum.value)) return write_path(*path, is_brief);
    const auto* number = std::get_if<int64_t>(&datum.value);
    if (number == nullptr) return json_.value(std::nullopt);
    json_.tuple(*number, datum.unit.empty() ? "id" : datum.unit);
  }

  void write_path(analysis::PathId path, bool is_brief) {
    constexpr size_t kWidth = 100;
    const auto make_cell = is_brief ? analysis::render::brief_path_cell : analysis::render::call_path_cell;
    json_.object([&] {
      if (path == analysis::PathId::kNone) return json_.field("text", "");
      const analysis::render::Cell cell = make_cell(run_, sheet_.paths->frames(path));
      json_.field("text", cell.before + analysis::render::short_call_path(cell.text, kWidth, cell.kept));
      json_.field("stack", sheet_.paths->stack_of(path));
      if (sheet_.paths->is_exact(path)) return;
      const analysis::Landmarks landmarks = sheet_.paths->landmarks(path);
      const std::vector<model::FrameId> frames = sheet_.paths->frames(path);
      json_.list("landmarks", std::array{landmarks.own, landmarks.python}, [&](model::FrameId frame) {
        json_.value(frames.rend() - std::find(frames.rbegin(), frames.rend(), frame) - 1);
      });
    });
  }

  const model::Run& run_;
  const analysis::Sheet& sheet_;
  Json& json_;
  FunctionList functions_;
};

}  // namespace

void write_sheet(const model::Run& run, const analysis::Sheet& sheet, Json& json) {
  SheetWriter(run, sheet, json).write();
}

void write_table(const Snapshot& snapshot, const Question& question, Json& json) {
  write_sheet(snapshot.run, make_table(snapshot.run, question.text("view"), question.filter(snapshot.run)),
              json);
}

void write_csv(const Snapshot& snapshot, const Question& question, Json& json) {
  if (question.text("view") == "callers") return write_neighbours_csv(snapshot, question, json);
  constexpr int64_t kMostRows = 500'000;
  const model::Run& run = snapshot.run;
  const size_t most_rows = question.text("rows").empty() ? kMostRows : question.number("rows", 1, kMostRows);
  const analysis::Report report = make_report(run, analysis::ReportRequest{question.text("view"),
                                                                           metric_of(question),
                                                                           question.filter(run),
                                                                           analysis::Order::kByExclusive,
                                                                           {.rows = most_rows},
                                                                           reshaping_of(run, question)});
  const analysis::ReportTables tables = tables_of(report);
  const std::string_view list = question.text("list");
  const auto table = std::find_if(tables.tables.begin(), tables.tables.end(),
                                  [&](const auto& named) { return list.empty() || named.first == list; });
  if (table == tables.tables.end()) throw UsageError("the view has no such list", "Reload the page.");
  std::string text;
  analysis::render::write_csv(analysis::render::rows_of(table->second),
                              [&](std::string_view part) { text += part; });
  json.field("text", text);
  json.field("is_cut", table->second.row_count == most_rows);
}

}  // namespace wavelens::server
