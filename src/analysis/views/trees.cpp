#include "analysis/views/trees.hpp"

#include <algorithm>
#include <queue>
#include <span>

namespace wavelens::analysis {
namespace {

using Node = CallTree::Node;

// Grows a tree heaviest row first, so that whatever the limits leave is connected and matters most.
class TreeGrower {
 public:
  // A row that may be added. `begin` and `end` are for its maker, to find its children by.
  struct Candidate {
    TreeRow row;
    int64_t rank = 0;
    uint32_t begin = 0;
    uint32_t end = 0;
    size_t sequence = 0;
    bool goes_first = false;

    bool operator<(const Candidate& other) const {
      if (goes_first != other.goes_first) return other.goes_first;
      return rank != other.rank ? rank < other.rank : sequence > other.sequence;
    }
  };

  TreeGrower(const Limits& limits, int64_t total, bool takes_roots_first = false)
      : limits_(limits), total_(total), takes_roots_first_(takes_roots_first) {}

  // The row becomes a child of the one that next() gave last, or a root before that.
  void offer(Candidate candidate) {
    if (!view_.rows.empty()) {
      candidate.row.parent = static_cast<uint32_t>(view_.rows.size() - 1);
      candidate.row.depth = view_.rows.back().depth + 1;
      ++view_.rows.back().children;
    }
    candidate.goes_first = takes_roots_first_ && view_.rows.empty();
    candidate.sequence = offered_++;
    if (candidate.row.depth < limits_.depth && limits_.admits(candidate.rank, total_)) queue_.push(candidate);
  }

  std::optional<Candidate> next() {
    if (queue_.empty() || view_.rows.size() == limits_.rows) return std::nullopt;
    const Candidate best = queue_.top();
    queue_.pop();
    view_.rows.push_back(best.row);
    view_.rows.back().serial = static_cast<uint32_t>(view_.rows.size() - 1);
    return best;
  }

  TreeView finish() {
    std::vector<TreeRow>& rows = view_.rows;
    view_.left_out.rows = static_cast<int64_t>(offered_ - rows.size());
    std::vector<uint32_t> sizes(rows.size(), 1);
    for (size_t i = rows.size(); i-- > 0;) {
      if (rows[i].parent != TreeRow::kNoParent) sizes[rows[i].parent] += sizes[i];
    }
    std::vector<TreeRow> ordered(rows.size());
    std::vector<uint32_t> places(rows.size());
    std::vector<uint32_t> next_child_places(rows.size());
    uint32_t next_root_place = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const bool is_root = rows[i].parent == TreeRow::kNoParent;
      uint32_t& next_place = is_root ? next_root_place : next_child_places[rows[i].parent];
      places[i] = next_place;
      next_place += sizes[i];
      next_child_places[i] = places[i] + 1;
      ordered[places[i]] = rows[i];
      if (!is_root) ordered[places[i]].parent = places[rows[i].parent];
    }
    rows = std::move(ordered);
    return std::move(view_);
  }

 private:
  Limits limits_;
  int64_t total_;
  bool takes_roots_first_;
  TreeView view_;
  std::priority_queue<Candidate> queue_;
  size_t offered_ = 0;
};

TreeRow row_of(const Node& node) {
  return {TreeRow::kNoParent, 0, node.frame, node.recursion, node.exclusive, node.inclusive};
}

// Every node of the call tree sends a climber towards the root. The climbers that have passed the same
// functions are adjacent, and make one row.
class Climbers {
 public:
  Climbers(const model::CallPaths& paths, const CallTree& tree)
      : paths_(paths), tree_(tree), nodes_(tree.nodes) {
    for (uint32_t id = 1; id < nodes_.size(); ++id) climbers_.push_back({nodes_[id].key, id, id});
  }

  void offer_roots(TreeGrower& grower) { offer_groups(0, static_cast<uint32_t>(climbers_.size()), grower); }

  // Keeps only the climbers of a row, which lies `depth` below its root.
  void offer_callers_of(const std::vector<uint32_t>& origins, size_t depth, TreeGrower& grower) {
    climbers_.clear();
    for (const uint32_t origin : origins) {
      uint32_t at = origin;
      for (size_t step = 0; step < depth; ++step) at = nodes_[at].parent;
      climbers_.push_back({nodes_[at].key, origin, at});
    }
    offer_callers(0, static_cast<uint32_t>(climbers_.size()), grower);
  }

  std::vector<uint32_t> origins(uint32_t begin, uint32_t end) const {
    std::vector<uint32_t> nodes;
    for (uint32_t i = begin; i < end; ++i) nodes.push_back(climbers_[i].origin);
    return nodes;
  }

  void offer_callers(uint32_t begin, uint32_t end, TreeGrower& grower) {
    uint32_t kept = begin;
    for (uint32_t i = begin; i < end; ++i) {
      const uint32_t caller = nodes_[climbers_[i].at].parent;
      if (caller != 0) climbers_[kept++] = {nodes_[caller].key, climbers_[i].origin, caller};
    }
    offer_groups(begin, kept, grower);
  }

 private:
  struct Climber {
    uint32_t key;  // of the node that it is at
    uint32_t origin;
    uint32_t at;

    bool operator<(const Climber& other) const {
      return key != other.key ? key < other.key : origin < other.origin;
    }
  };

  void offer_groups(uint32_t begin, uint32_t end, TreeGrower& grower) {
    const auto first = climbers_.begin() + begin;
    if (!std::is_sorted(first, climbers_.begin() + end)) std::sort(first, climbers_.begin() + end);
    for (uint32_t next = begin; begin < end; begin = next) {
      while (next < end && climbers_[next].key == climbers_[begin].key) ++next;
      const TreeRow row = sum_up(std::span(climbers_).subspan(begin, next - begin));
      if (row.exclusive != 0) grower.offer({row, row.exclusive, begin, next});
    }
  }

  // The origins are in depth-first order.
  TreeRow sum_up(std::span<const Climber> group) const {
    TreeRow row;
    NodeSums sums;
    for (const Climber& climber : group) {
      choose_frame(paths_, row.frame, nodes_[climber.at].frame);
      row.recursion = std::max(row.recursion, nodes_[climber.at].recursion);
      sums.add(tree_, climber.origin);
    }
    row.exclusive = sums.exclusive;
    row.inclusive = sums.inclusive;
    return row;
  }

  const model::CallPaths& paths_;
  const CallTree& tree_;
  const std::vector<Node>& nodes_;
  std::vector<Climber> climbers_;
};

TreeView grow_callees(const CallTree& tree, uint32_t start, TreeGrower grower, const RowObserver& observe) {
  const auto offer_callees = [&](uint32_t caller) {
    for (uint32_t id = caller + 1; id < tree.nodes[caller].end; id = tree.nodes[id].end) {
      grower.offer({row_of(tree.nodes[id]), tree.nodes[id].inclusive, id});
    }
  };
  offer_callees(start);
  while (const std::optional<TreeGrower::Candidate> added = grower.next()) {
    if (observe) observe({&added->begin, 1});
    offer_callees(added->begin);
  }
  return grower.finish();
}

TreeView grow_callers(const model::CallPaths& paths, const CallTree& tree, std::span<const uint32_t> start,
                      TreeGrower grower, const RowObserver& observe) {
  // The whole tree can have as many rows as the square of the depth, when functions call each other in a
  // cycle. So the work is bounded, in climbers' steps, far above what any other profile needs.
  constexpr int64_t kStepsPerRow = 20;
  int64_t steps_left = 100'000'000 + 200 * static_cast<int64_t>(tree.nodes.size());

  Climbers climbers(paths, tree);
  if (start.empty()) {
    climbers.offer_roots(grower);
  } else {
    climbers.offer_callers_of(nodes_of_row(tree, Direction::kBottomUp, start), start.size() - 1, grower);
  }
  int64_t unexplored = 0;
  while (const std::optional<TreeGrower::Candidate> added = grower.next()) {
    if (observe) observe(climbers.origins(added->begin, added->end));
    steps_left -= kStepsPerRow + (added->end - added->begin);
    if (steps_left < 0) ++unexplored;
    if (steps_left >= 0) climbers.offer_callers(added->begin, added->end, grower);
  }
  TreeView view = grower.finish();
  view.left_out.rows += unexplored;
  view.is_too_large = unexplored != 0;
  return view;
}

bool is_reached_through(const CallTree& tree, uint32_t node, std::span<const uint32_t> keys_upwards) {
  for (const uint32_t key : keys_upwards) {
    if (node == 0 || tree.nodes[node].key != key) return false;
    node = tree.nodes[node].parent;
  }
  return true;
}

}  // namespace

TreeView top_down_view(const CallTree& tree, const Limits& limits, const RowObserver& observe) {
  return grow_callees(tree, 0, {limits, tree.nodes[0].inclusive}, observe);
}

TreeView bottom_up_view(const model::CallPaths& paths, const CallTree& tree, const Limits& limits,
                        const RowObserver& observe) {
  return grow_callers(paths, tree, {}, {limits, tree.nodes[0].inclusive}, observe);
}

std::vector<uint32_t> nodes_of_row(const CallTree& tree, Direction direction,
                                   std::span<const uint32_t> path) {
  if (direction == Direction::kBottomUp) {
    std::vector<uint32_t> nodes;
    for (uint32_t id = 1; id < tree.nodes.size(); ++id) {
      if (is_reached_through(tree, id, path)) nodes.push_back(id);
    }
    return nodes;
  }
  uint32_t at = 0;
  for (const uint32_t key : path) {
    const uint32_t end = tree.nodes[at++].end;
    while (at < end && tree.nodes[at].key != key) at = tree.nodes[at].end;
    if (at == end) return {};
  }
  return {at};
}

TreeView branch_view(const model::CallPaths& paths, const CallTree& tree, Direction direction,
                     std::span<const uint32_t> path, size_t most_rows, const RowObserver& observe) {
  const TreeGrower grower({.rows = most_rows}, tree.nodes[0].inclusive, true);
  if (direction == Direction::kBottomUp) return grow_callers(paths, tree, path, grower, observe);
  const std::vector<uint32_t> start = nodes_of_row(tree, direction, path);
  return start.empty() ? TreeView() : grow_callees(tree, start[0], grower, observe);
}

std::vector<TreeRow> hot_path(const CallTree& tree) {
  constexpr int64_t kSmallestPart = 20;  // of the whole: below that, no path deserves the name
  std::vector<TreeRow> path;
  for (uint32_t at = 0;;) {
    uint32_t heaviest = at + 1;
    if (heaviest == tree.nodes[at].end) return path;
    for (uint32_t id = heaviest; id < tree.nodes[at].end; id = tree.nodes[id].end) {
      if (tree.nodes[id].inclusive > tree.nodes[heaviest].inclusive) heaviest = id;
    }
    const int64_t needed = std::max(tree.nodes[at].exclusive, tree.nodes[0].inclusive / kSmallestPart);
    if (at != 0 && tree.nodes[heaviest].inclusive < needed) return path;
    TreeRow row = row_of(tree.nodes[heaviest]);
    row.depth = static_cast<uint32_t>(path.size());
    if (at != 0) row.parent = row.depth - 1;
    path.push_back(row);
    at = heaviest;
  }
}

}  // namespace wavelens::analysis
