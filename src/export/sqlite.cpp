// The tables of docs/sql.md as real ones. Their columns and rows come from the definitions that `query` uses.
#include <fmt/core.h>

#include "analysis/sql/tables.hpp"
#include "base/log.hpp"
#include "export/database.hpp"
#include "export/writers.hpp"

namespace wavelens::exporters {
namespace {

namespace sql = analysis::sql;
using analysis::at_least;
using analysis::Value;
using Row = std::span<const Value>;

constexpr const char* kIndexes = R"(
CREATE INDEX samples_by_metric ON samples(metric, stack);
CREATE INDEX samples_by_time ON samples(ts);
CREATE INDEX spans_by_category ON spans(category, ts);
CREATE INDEX spans_by_track ON spans(track, ts);
CREATE INDEX span_values_by_span ON span_values(span);
CREATE INDEX links_by_cause ON links(from_span);
CREATE INDEX links_by_effect ON links(to_span);
CREATE INDEX frames_by_stack ON frames(stack, depth);
CREATE INDEX counters_by_track ON counters(track, name, ts);
PRAGMA analysis_limit = 1000;
ANALYZE;
)";

int64_t integer(const Value& value) {
  return std::holds_alternative<int64_t>(value) ? std::get<int64_t>(value) : 0;
}

class SqliteWriter {
 public:
  SqliteWriter(Excerpt& excerpt, const std::string& path)
      : excerpt_(excerpt), run_(excerpt.run()), database_(path) {}

  void write() {
    copy(sql::tracks_table(run_),
         [&](Row row) { return excerpt_.has_track(static_cast<model::TrackId>(integer(row[0]))); });
    copy(sql::metrics_table(run_), [&](Row row) {
      return !excerpt_.metric() || std::get<std::string_view>(row[0]) == excerpt_.metric()->name;
    });
    add_samples();
    copy_spans();
    add_counters();
    copy_instructions();
    copy_frames();
    copy(sql::traced_functions_table(run_), [](Row) { return true; });
    copy(sql::causal_table(run_),
         [&](Row) { return excerpt_.selection().filter().keeps_all_tracks_and_times(); });
    copy(sql::losses_table(run_), [](Row) { return true; });
    copy(sql::facts_table(run_), [](Row) { return true; });
    if (run_.fact(format::fact::kStartUnixNs).empty())
      Inserter(database_, "facts", "key, value")
          .add({format::fact::kStartUnixNs, std::to_string(excerpt_.unix_ns(0))});
    database_.execute(kIndexes);
    database_.finish();
  }

 private:
  Inserter create(const sql::TableDefinition& table) {
    std::string declarations;
    std::string names;
    for (const sql::ColumnDefinition& column : table.columns) {
      const char* const separator = names.empty() ? "" : ", ";
      const char* const type = column.type == sql::Type::kText   ? "TEXT"
                               : column.type == sql::Type::kReal ? "REAL"
                                                                 : "INTEGER";
      declarations +=
          fmt::format("{}{} {}{}", separator, column.name, type, column.name == "id" ? " PRIMARY KEY" : "");
      names += separator + column.name;
    }
    database_.execute(fmt::format("CREATE TABLE {}({})", table.name, declarations));
    return {database_, table.name, names};
  }

  static void for_each_row(sql::Cursor& cursor, const std::vector<sql::Hint>& hints, const auto& visit) {
    std::vector<Value> row(hints.size());
    for (cursor.start(hints); cursor.next();) {
      for (size_t column = 0; column < row.size(); ++column) row[column] = cursor.value(column);
      visit(Row(row));
    }
  }

  void copy(const sql::TableDefinition& table, const std::function<bool(Row)>& keeps) {
    Inserter inserter = create(table);
    Progress progress("exporting " + table.name);
    uint64_t done = 0;
    for_each_row(*table.open(), std::vector<sql::Hint>(table.columns.size()), [&](Row row) {
      if (keeps(row)) inserter.add(row);
      if (++done % 4096 == 0) progress.update(done, std::max(done, static_cast<uint64_t>(table.row_count)));
    });
  }

  // A sample may be cut to the selected time, so these cannot be copied.
  void add_samples() {
    Inserter samples = create(sql::samples_table(run_));
    excerpt_.for_each_sample([&](const model::Sample& sample) {
      const format::Process& process = run_.process_of(sample.track);
      samples.add({at_least(model::kNoTime + 1, sample.ts), int64_t{sample.track}, at_least(1, process.pid),
                   at_least(1, run_.tracks[sample.track].tid), at_least(0, process.rank),
                   run_.metrics[sample.metric].name, sample.value, int64_t{sample.stack}});
      is_used_[sample.stack] = true;
    });
    excerpt_.note_totals_cut_away();
  }

  void add_counters() {
    Inserter counters = create(sql::counters_table(run_));
    excerpt_.selection().for_each_counter([&](const model::Counter& counter) {
      counters.add({counter.ts, int64_t{counter.track}, run_.strings[counter.name], counter.value});
    });
  }

  static size_t stack_column(const sql::TableDefinition& table) {
    return std::ranges::find(table.columns, "stack", &sql::ColumnDefinition::name) - table.columns.begin();
  }

  void copy_spans() {
    const auto has_span = [&](Row row) { return excerpt_.has_span(integer(row[0])); };
    const sql::TableDefinition spans = sql::spans_table(run_);
    copy(spans, [&, stack = stack_column(spans)](Row row) {
      if (has_span(row)) is_used_[integer(row[stack])] = true;
      return has_span(row);
    });
    copy(sql::span_values_table(run_), has_span);
    copy(sql::links_table(run_), [&](Row row) { return has_span(row) && has_span(row.subspan(1)); });
    copy(sql::projections_table(run_), has_span);
  }

  void copy_instructions() {
    const analysis::Selection& selection = excerpt_.selection();
    const bool is_whole = selection.filter().keeps_all_tracks_and_times();
    if (!is_whole && !run_.instructions.empty())
      excerpt_.note("left out, as they are of the whole run: the costs of instructions");
    const sql::TableDefinition instructions = sql::instructions_table(run_);
    copy(instructions, [&, column = stack_column(instructions)](Row row) {
      const auto stack = static_cast<model::StackId>(integer(row[column]));
      if (!is_whole || !selection.has_stack(stack)) return false;
      is_used_[stack] = true;
      return true;
    });
  }

  void copy_frames() {
    const sql::TableDefinition table = sql::frames_table(run_);
    Inserter frames = create(table);
    const std::unique_ptr<sql::Cursor> cursor = table.open();
    std::vector<sql::Hint> hints(table.columns.size());
    Progress progress("exporting frames");
    for (const model::StackId stack : run_.stacks) {
      if (!is_used_[stack]) continue;
      progress.update(stack, is_used_.size());
      hints[stack_column(table)].range = {stack, stack};
      for_each_row(*cursor, hints, [&](Row row) { frames.add(row); });
    }
  }

  Excerpt& excerpt_;
  const model::Run& run_;
  Database database_;
  std::vector<bool> is_used_ = std::vector<bool>(run_.paths.nodes.size());  // by stack
};

}  // namespace

void write_sqlite(Excerpt& excerpt, const std::string& path) {
  SqliteWriter(excerpt, path).write();
}

}  // namespace wavelens::exporters
