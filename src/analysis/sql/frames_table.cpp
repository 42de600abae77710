#include <algorithm>

#include "analysis/sql/tables.hpp"
#include "model/loops.hpp"

namespace wavelens::analysis::sql {
namespace {

using model::Run;
constexpr Type kInteger = Type::kInteger;
constexpr Type kText = Type::kText;

// Finds the frame at a given depth without walking the whole stack: each node knows the nearest of its
// ancestors whose path's length is a multiple of the stride.
class Ancestors {
 public:
  explicit Ancestors(const model::CallPaths& paths) : paths_(paths), nodes_(paths.nodes) {}

  // Of the node's own frame, where the loops of those above it count too.
  int64_t depth_of(model::StackId stack) {
    while (depths_.size() <= stack) {
      const model::StackId parent = nodes_[depths_.size()].parent;
      uint32_t depth = parent == 0 ? 0 : depths_[parent];
      for (model::FrameId frame = nodes_[parent].frame; frame != 0; frame = paths_.frames[frame].loop)
        ++depth;
      depths_.push_back(depth);
    }
    return depths_[stack];
  }

  // The deepest such node on the stack, or 0.
  model::StackId no_deeper_than(int64_t depth, model::StackId stack) {
    while (stack != 0 && depth_of(stack) > depth) {
      const model::StackId far = nodes_[stack].length > kStride ? jump(stack) : 0;
      stack = far != 0 && depth_of(far) >= depth ? far : nodes_[stack].parent;
    }
    return stack;
  }

 private:
  static constexpr uint32_t kStride = 128;

  model::StackId jump(model::StackId stack) {
    while (jumps_.size() <= stack) {
      const model::StackId parent = nodes_[jumps_.size()].parent;
      jumps_.push_back(nodes_[parent].length % kStride == 0 ? parent : jumps_[parent]);
    }
    return jumps_[stack];
  }

  const model::CallPaths& paths_;
  const std::vector<model::PathNode>& nodes_;
  std::vector<uint32_t> depths_;
  std::vector<model::StackId> jumps_;
};

// Spells out one stack at a time, so the table's size, the sum of all depths, is never in memory.
class FrameCursor : public Cursor {
 public:
  enum : size_t { kStack, kDepth, kKind, kFunction, kFile, kLine, kModule, kIsLeaf };

  FrameCursor(const Run& run, Ancestors& ancestors) : run_(run), ancestors_(ancestors) {}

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
    row_ = path_.back();
    path_.pop_back();
    return true;
  }

  Value value(size_t column) const override {
    const model::Frame& frame = run_.paths.frames[row_.frame];
    switch (column) {
      case kStack:
        return int64_t{stack_};
      case kDepth:
        return row_.depth;
      case kKind:
        return name_of(frame.kind);
      case kFunction:
        return run_.function_of(row_.frame);
      case kFile:
        return text_or_null(run_.strings[frame.file]);
      case kLine:
        return at_least(1, frame.line);
      case kModule:
        return text_or_null(run_.module_of(row_.frame));
      default:
        return int64_t{row_.is_leaf};
    }
  }

  int64_t row_id() const override { return static_cast<int64_t>(uint64_t{stack_} << 32 | row_.depth); }

 private:
  struct Row {
    model::FrameId frame = 0;
    int64_t depth = 0;
    bool is_leaf = false;
  };

  void add(const Row& row) {
    if (depths_.contains(row.depth) && (!function_ || run_.function_row(row.frame).name == *function_))
      path_.push_back(row);
  }

  void collect_path() {
    const model::StackId deepest = leaves_only_ ? stack_ : ancestors_.no_deeper_than(depths_.high, stack_);
    for (model::StackId id = deepest; id != 0; id = leaves_only_ ? 0 : run_.paths.nodes[id].parent) {
      const model::FrameId frame = run_.paths.nodes[id].frame;
      const int64_t depth = ancestors_.depth_of(id);
      const std::vector<model::FrameId> loops = loops_of(run_.paths, leaves_only_ ? 0 : frame);
      for (int64_t count = std::ssize(loops); count > 0; --count) add({loops[count - 1], depth + count});
      add({frame, depth, id == stack_});
      if (depth <= depths_.low) return;
    }
  }

  const Run& run_;
  Ancestors& ancestors_;
  std::vector<model::StackId>::const_iterator next_stack_;
  int64_t last_stack_ = 0;
  model::Range<int64_t> depths_;
  bool leaves_only_ = false;
  std::optional<model::StringId> function_;
  model::StackId stack_ = 0;
  Row row_;
  std::vector<Row> path_;  // the frames of stack_ that are still to come, the next one last
};

}  // namespace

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
          [&run, ancestors = std::make_shared<Ancestors>(run.paths)] {
            return std::make_unique<FrameCursor>(run, *ancestors);
          }};
}

}  // namespace wavelens::analysis::sql
