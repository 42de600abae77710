#include <algorithm>

#include "analysis/calls/traced.hpp"
#include "analysis/causal/predictions.hpp"
#include "analysis/gpu/projection.hpp"
#include "analysis/sql/tables.hpp"
#include "base/file.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "model/code.hpp"

namespace wavelens::analysis::sql {
namespace {

using model::Run;
constexpr Type kInteger = Type::kInteger;
constexpr Type kText = Type::kText;

using RowMaker = std::function<std::vector<Value>(size_t row)>;

// Walks a small table. A hint on its first column is taken to be about the row's index.
class ListCursor : public Cursor {
 public:
  ListCursor(size_t count, RowMaker make_row)
      : count_(static_cast<int64_t>(count)), make_row_(std::move(make_row)) {}

  void start(const std::vector<Hint>& hints) override {
    index_ = std::max<int64_t>(hints[0].range.low, 0) - 1;
    last_ = std::min(hints[0].range.high, count_ - 1);
  }
  bool next() override {
    if (index_ >= last_) return false;
    row_ = make_row_(++index_);
    return true;
  }
  Value value(size_t column) const override { return row_[column]; }
  int64_t row_id() const override { return index_; }

 private:
  int64_t count_;
  RowMaker make_row_;
  int64_t index_ = 0;
  int64_t last_ = 0;
  std::vector<Value> row_;
};

TableDefinition list_table(std::string name, std::vector<ColumnDefinition> columns, size_t count,
                           const RowMaker& make_row) {
  return {std::move(name), std::move(columns), static_cast<double>(count),
          [=] { return std::make_unique<ListCursor>(count, make_row); }};
}

using Projections = std::vector<std::pair<model::SpanId, Projected>>;

Projections project_all(const Run& run) {
  Projections rows;
  const Projection projection(run);
  for (const std::string_view category : {format::category::kRegion, format::category::kRange}) {
    Selection(run, {}).for_each_span(category, [&](const model::Span& span, const SpanValues& values) {
      if (const Projected work = projection.of(span); work.count != 0) rows.emplace_back(values.id(), work);
    });
  }
  return rows;
}

std::vector<Value> traced_row(const Run& run, size_t index) {
  const format::TracedFunction& row = run.traced_functions[index];
  const bool is_code = row.size != 0;
  return {text_or_null(base_name(run.strings[row.module])),
          text_or_null(run.strings[row.name]),
          is_code ? Value(static_cast<int64_t>(row.address)) : Value(),
          at_least(1, static_cast<int64_t>(row.size)),
          text_or_null(run.strings[row.skip_reason]),
          text_or_null(run.strings[row.module])};
}

std::vector<std::vector<Value>> causal_rows(const Run& run) {
  const auto real = [](std::optional<double> number) { return number ? Value(*number) : Value(); };
  std::vector<std::vector<Value>> rows;
  for (const Prediction& one : predict(run, experiments_of(Selection(run, {})))) {
    const model::Frame& frame = run.paths.frames[one.place];
    for (const auto& [speedup, gain] : one.gains) {
      rows.push_back({one.rank, one.kind, text_or_null(one.point), run.strings[one.name],
                      run.function_of(one.place), text_or_null(run.strings[frame.file]),
                      at_least(1, frame.line), run.module_of(one.place), speedup, gain.percent.value,
                      real(gain.percent.error), gain.experiments, one.impact.value, real(one.impact.error),
                      one.cpu_percent});
    }
  }
  return rows;
}

}  // namespace

TableDefinition tracks_table(const Run& run) {
  return list_table("tracks",
                    {{"id", kInteger, Search::kKey},
                     {"parent"},
                     {"kind", kText},
                     {"name", kText},
                     {"host", kText},
                     {"pid"},
                     {"tid"},
                     {"rank"},
                     {"device"},
                     {"parent_pid"},
                     {"command", kText},
                     {"job"}},
                    run.tracks.size(), [&run](size_t id) -> std::vector<Value> {
                      const model::Track& track = run.tracks[id];
                      const format::Process& process = run.process_of(static_cast<model::TrackId>(id));
                      return {static_cast<int64_t>(id),
                              track.parent == model::kNoTrack ? Value() : Value(int64_t{track.parent}),
                              name_of(track.kind),
                              text_or_null(track.name),
                              text_or_null(process.host),
                              at_least(1, process.pid),
                              at_least(1, track.tid),
                              at_least(0, process.rank),
                              at_least(0, track.device),
                              at_least(1, process.parent_pid),
                              text_or_null(process.command),
                              process.rank < 0 ? Value() : Value(static_cast<int64_t>(process.job))};
                    });
}

TableDefinition metrics_table(const Run& run) {
  return list_table("metrics", {{"name", kText}, {"unit", kText}, {"aggregation", kText}}, run.metrics.size(),
                    [&run](size_t id) -> std::vector<Value> {
                      return {run.metrics[id].name, run.metrics[id].unit, run.metrics[id].aggregation};
                    });
}

TableDefinition instructions_table(const Run& run) {
  const auto rows = std::make_shared<model::AllInstructions>(run);
  return list_table("instructions",
                    {{"module", kText},
                     {"function", kText},
                     {"address"},
                     {"text", kText},
                     {"file", kText},
                     {"line"},
                     {"stack"},
                     {"metric", kText},
                     {"value"}},
                    rows->size(), [rows](size_t id) -> std::vector<Value> {
                      const model::AllInstructions::Row row = rows->row(id);
                      return {text_or_null(row.module), text_or_null(row.function), at_least(0, row.address),
                              text_or_null(row.text),   text_or_null(row.file),     at_least(1, row.line),
                              at_least(1, row.stack),   text_or_null(row.metric),   row.value};
                    });
}

TableDefinition losses_table(const Run& run) {
  return list_table("losses",
                    {{"source", kText}, {"reason", kText}, {"count"}, {"remedy", kText}, {"cpu_time"}},
                    run.losses.size(), [&run](size_t id) -> std::vector<Value> {
                      const format::Loss& loss = run.losses[id];
                      return {loss.source, loss.reason, static_cast<int64_t>(loss.count),
                              text_or_null(loss.remedy), at_least(1, loss.cpu_ns)};
                    });
}

TableDefinition projections_table(const Run& run) {
  constexpr double kLikelyRows = 10'000;
  const auto rows = std::make_shared<std::optional<Projections>>();
  const RowMaker make_row = [rows](size_t index) -> std::vector<Value> {
    const auto& [span, work] = (**rows)[index];
    return {span, work.time.low, model::saturating_sum(work.time.high, -std::max(work.time.low, -INT64_MAX)),
            work.gpu_time, work.count};
  };
  return {"projections",
          {{"span"}, {"ts"}, {"dur"}, {"gpu_time"}, {"count"}},
          kLikelyRows,
          [&run, rows, make_row] {
            if (!*rows) *rows = project_all(run);
            return std::make_unique<ListCursor>((*rows)->size(), make_row);
          }};
}

// Only the last column needs the calls to be read.
TableDefinition traced_functions_table(const Run& run) {
  class TracedCursor final : public ListCursor {
   public:
    TracedCursor(const Run& of, std::shared_ptr<std::vector<int64_t>> calls)
        : ListCursor(of.traced_functions.size(), std::bind_front(traced_row, std::cref(of))),
          run_(of),
          calls_(std::move(calls)) {}

    Value value(size_t column) const override {
      constexpr size_t kCalls = 6;
      if (column != kCalls) return ListCursor::value(column);
      if (calls_->empty()) *calls_ = calls_of_traced(Selection(run_, {}));
      return at_least(0, (*calls_)[row_id()]);
    }

   private:
    const Run& run_;
    std::shared_ptr<std::vector<int64_t>> calls_;
  };
  return {"traced_functions",
          {{"module", kText},
           {"function", kText},
           {"address"},
           {"size"},
           {"skip_reason", kText},
           {"path", kText},
           {"calls"}},
          static_cast<double>(run.traced_functions.size()),
          [&run, calls = std::make_shared<std::vector<int64_t>>()] {
            return std::make_unique<TracedCursor>(run, calls);
          }};
}

TableDefinition causal_table(const Run& run) {
  constexpr double kLikelyRows = 50;
  constexpr Type kReal = Type::kReal;
  const auto rows = std::make_shared<std::optional<std::vector<std::vector<Value>>>>();
  return {"causal",
          {{"rank"},
           {"kind", kText},
           {"point", kText},
           {"place", kText},
           {"function", kText},
           {"file", kText},
           {"line"},
           {"module", kText},
           {"speedup"},
           {"gain", kReal},
           {"error", kReal},
           {"experiments"},
           {"impact", kReal},
           {"impact_error", kReal},
           {"cpu_percent", kReal}},
          kLikelyRows,
          [&run, rows] {
            if (!*rows) *rows = causal_rows(run);
            return std::make_unique<ListCursor>((*rows)->size(),
                                                [rows](size_t index) { return (**rows)[index]; });
          }};
}

TableDefinition facts_table(const Run& run) {
  std::vector<std::vector<Value>> rows;
  rows.reserve(run.facts.size());
  for (const auto& [key, value] : run.facts) rows.push_back({key, value});
  return list_table("facts", {{"key", kText}, {"value", kText}}, rows.size(),
                    [rows](size_t id) { return rows[id]; });
}

}  // namespace wavelens::analysis::sql
