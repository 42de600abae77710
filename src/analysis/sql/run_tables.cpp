#include <algorithm>

#include "analysis/sql/tables.hpp"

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

// Spells out one stack at a time, so the table's size, the sum of all depths, is never in memory.
class FrameCursor : public Cursor {
 public:
  enum : size_t { kStack, kDepth, kKind, kFunction, kFile, kLine, kModule, kIsLeaf };

  explicit FrameCursor(const Run& run) : run_(run) {}

  void start(const std::vector<Hint>& hints) override {
    const model::Range<int64_t> stacks = hints[kStack].range;
    next_stack_ = std::lower_bound(run_.stacks.begin(), run_.stacks.end(), stacks.low);
    last_stack_ = stacks.high;
    depths_ = hints[kDepth].range;
    leaves_only_ = hints[kIsLeaf].range.low >= 1;
    function_ = std::nullopt;
    if (const std::optional<std::string>& name = hints[kFunction].text)
      function_ = run_.strings.find(*name).value_or(0);
    path_.clear();
  }

  bool next() override {
    while (path_.empty()) {
      if (next_stack_ == run_.stacks.end() || *next_stack_ > last_stack_) return false;
      stack_ = *next_stack_++;
      collect_path();
    }
    node_ = path_.back();
    path_.pop_back();
    return true;
  }

  Value value(size_t column) const override {
    const model::PathNode& node = run_.paths.nodes[node_];
    const model::Frame& frame = run_.paths.frames[node.frame];
    switch (column) {
      case kStack:
        return int64_t{stack_};
      case kDepth:
        return int64_t{node.length} - 1;
      case kKind:
        return name_of(frame.kind);
      case kFunction:
        return run_.function_of(node.frame);
      case kFile:
        return text_or_null(run_.strings[frame.file]);
      case kLine:
        return at_least(1, frame.line);
      case kModule:
        return text_or_null(run_.module_of(node.frame));
      default:
        return int64_t{node_ == stack_};
    }
  }

  int64_t row_id() const override { return static_cast<int64_t>(uint64_t{stack_} << 32 | node_); }

 private:
  void collect_path() {
    for (model::StackId id = stack_; id != 0; id = leaves_only_ ? 0 : run_.paths.nodes[id].parent) {
      const model::PathNode& node = run_.paths.nodes[id];
      if (!depths_.contains(node.length - 1)) continue;
      if (!function_ || run_.function_row(node.frame).name == *function_) path_.push_back(id);
    }
  }

  const Run& run_;
  std::vector<model::StackId>::const_iterator next_stack_;
  int64_t last_stack_ = 0;
  model::Range<int64_t> depths_;
  bool leaves_only_ = false;
  std::optional<model::StringId> function_;
  model::StackId stack_ = 0;
  model::StackId node_ = 0;
  std::vector<model::StackId> path_;  // the frames of stack_ that are still to come, the next one last
};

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
                     {"command", kText}},
                    run.tracks.size(), [&run](size_t id) -> std::vector<Value> {
                      const model::Track& track = run.tracks[id];
                      const format::Process& process = run.processes[track.process];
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
                              text_or_null(process.command)};
                    });
}

TableDefinition metrics_table(const Run& run) {
  return list_table("metrics", {{"name", kText}, {"unit", kText}, {"aggregation", kText}}, run.metrics.size(),
                    [&run](size_t id) -> std::vector<Value> {
                      return {run.metrics[id].name, run.metrics[id].unit, run.metrics[id].aggregation};
                    });
}

TableDefinition frames_table(const Run& run) {
  double row_count = 0;
  for (const model::StackId stack : run.stacks) row_count += run.paths.nodes[stack].length;
  const double mean_depth = row_count / static_cast<double>(std::max<size_t>(run.stacks.size(), 1));
  return {"frames",
          {{"stack", kInteger, Search::kKey, mean_depth},
           {"depth", kInteger, Search::kFilter},
           {"kind", kText},
           {"function", kText, Search::kFilter},
           {"file", kText},
           {"line"},
           {"module", kText},
           {"is_leaf", kInteger, Search::kFilter}},
          row_count,
          [&run] { return std::make_unique<FrameCursor>(run); }};
}

// No source of instruction metrics exists in this format version, so the table has its columns and no rows.
TableDefinition instructions_table() {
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
                    0, {});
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

TableDefinition facts_table(const Run& run) {
  std::vector<std::vector<Value>> rows;
  rows.reserve(run.facts.size());
  for (const auto& [key, value] : run.facts) rows.push_back({key, value});
  return list_table("facts", {{"key", kText}, {"value", kText}}, rows.size(),
                    [rows](size_t id) { return rows[id]; });
}

}  // namespace wavelens::analysis::sql
