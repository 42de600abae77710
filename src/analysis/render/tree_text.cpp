#include <fmt/core.h>

#include <algorithm>

#include "analysis/render/view_text.hpp"
#include "analysis/render/width.hpp"
#include "analysis/render/wording.hpp"
#include "base/text.hpp"

namespace wavelens::analysis::render {
namespace {

// Indents only where the tree branches: an only child stands directly below its parent. Indentation that
// would crowd out the names starts again at the left, behind the number of levels that it leaves out.
class Guides {
 public:
  Guides(const std::vector<TreeRow>& rows, size_t width)
      : rows_(rows),
        levels_per_turn_(std::max<size_t>(width / 12, 2)),
        last_children_(rows.size()),
        levels_(rows.size()) {
    for (uint32_t i = 0; i < rows.size(); ++i) {
      if (rows[i].parent != TreeRow::kNoParent) last_children_[rows[i].parent] = i;
    }
  }

  // Below a root even an only child is marked, or it would look like the next root.
  bool continues_chain(size_t i) const {
    return i < rows_.size() && rows_[i].depth > 1 && rows_[i].parent == i - 1 && last_children_[i - 1] == i;
  }

  // To be called for the rows in order.
  std::string next(size_t i) {
    if (rows_[i].parent == TreeRow::kNoParent) return "";
    const bool branches = !continues_chain(i);
    const size_t level = levels_[i] = levels_[rows_[i].parent] + (branches ? 1 : 0);
    is_open_.resize(level);
    if (branches) is_open_.back() = last_children_[rows_[i].parent] != i;

    const size_t hidden = (level - 1) / levels_per_turn_ * levels_per_turn_;
    std::string text = hidden == 0 ? "" : fmt::format("+{} ", hidden);
    for (size_t at = hidden; at + 1 < level; ++at) text += is_open_[at] ? "│  " : "   ";
    if (branches) return text + (is_open_.back() ? "├─ " : "└─ ");
    return text + (is_open_.back() ? "│  " : "   ");
  }

 private:
  const std::vector<TreeRow>& rows_;
  size_t levels_per_turn_;
  std::vector<uint32_t> last_children_;
  std::vector<size_t> levels_;
  std::vector<bool> is_open_;  // for each level of the current row, whether a sibling is still to come
};

class TreeGrid {
 public:
  explicit TreeGrid(const Report& report)
      : report_(report),
        is_bottom_up_(report.request.view == views::kBottomUp),
        grid_({{is_bottom_up_ ? "Exclusive" : "Inclusive", Content::kNumber, 1},
               {"%"},
               {is_bottom_up_ ? "Inclusive" : "Exclusive", Content::kNumber, 2},
               {"Function", Content::kFunction},
               {"Module", Content::kText, 3}}) {}

  void add(const TreeRow& row, std::string guides) {
    Cell function = function_cell(report_.run, row.frame, row.recursion);
    function.before = std::move(guides);
    const int64_t first = is_bottom_up_ ? row.exclusive : row.inclusive;
    const int64_t second = is_bottom_up_ ? row.inclusive : row.exclusive;
    grid_.add_row({amount_text(first, report_.metric.unit), share_text(first, report_.total),
                   amount_text(second, report_.metric.unit), function,
                   printable(report_.run.module_of(row.frame))});
  }

  void add_gap(size_t frames, std::string guides) {
    Cell note(fmt::format("{} {}", kEllipsis, grouped(static_cast<int64_t>(frames), "more frame")));
    note.before = std::move(guides);
    const Cell empty{std::string()};
    grid_.add_row({empty, empty, empty, note, empty});
  }

  std::string render(const Style& style) const { return grid_.render(style); }

 private:
  const Report& report_;
  bool is_bottom_up_;
  Grid grid_;
};

}  // namespace

std::vector<std::string> tree_guides(const std::vector<TreeRow>& rows, size_t width) {
  Guides guides(rows, width);
  std::vector<std::string> texts(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) texts[i] = guides.next(i);
  return texts;
}

std::string tree_text(const Report& report, const TreeView& view, const Style& style) {
  constexpr size_t kLongestChain = 60;
  constexpr size_t kChainEnds = 12;
  const bool shows_all = report.request.limits == Limits();
  Guides guides(view.rows, style.width);
  TreeGrid grid(report);
  for (size_t begin = 0, end = 1; begin < view.rows.size(); begin = end++) {
    while (guides.continues_chain(end)) ++end;
    const size_t gap = shows_all || end - begin <= kLongestChain ? 0 : end - begin - 2 * kChainEnds;
    for (size_t i = begin; i < end; ++i) {
      std::string prefix = guides.next(i);
      if (gap == 0 || i < begin + kChainEnds || i >= end - kChainEnds) {
        grid.add(view.rows[i], std::move(prefix));
      } else if (i == begin + kChainEnds) {
        grid.add_gap(gap, std::move(prefix));
      }
    }
  }
  return grid.render(style);
}

std::string hot_path_text(const Report& report, const std::vector<TreeRow>& path, const Style& style) {
  constexpr size_t kHead = 3;
  constexpr size_t kTail = 9;
  const auto is_main = [&](const TreeRow& row) { return report.run.function_of(row.frame) == "main"; };
  const size_t main_depth = std::find_if(path.begin(), path.end(), is_main) - path.begin();
  const size_t begin = main_depth == path.size() ? 0 : main_depth;
  TreeGrid grid(report);
  for (size_t i = begin; i < path.size(); ++i) {
    if (i == begin + kHead && path.size() - i > kTail + 1) {
      grid.add_gap(path.size() - kTail - i, "");
      i = path.size() - kTail;
    }
    grid.add(path[i], "");
  }
  return grid.render(style);
}

}  // namespace wavelens::analysis::render
