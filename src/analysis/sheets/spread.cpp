#include <fmt/core.h>

#include <cmath>

#include "analysis/costs.hpp"
#include "analysis/parallel/ranks.hpp"
#include "analysis/render/wording.hpp"
#include "analysis/report.hpp"
#include "base/error.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

bool has_several_ranks(const model::Run& run) {
  return Ranks(run).size() > 1;
}

// A node's values over ranks or threads. One that has none there counts with 0.
struct Statistics {
  int64_t count = 0;  // of those that have any
  int64_t least = INT64_MAX;
  int64_t most = 0;
  uint32_t most_in = 0;
  double mean = 0;     // of those
  double squares = 0;  // of their distances from it

  void add(uint32_t member, int64_t value) {
    least = std::min(least, value);
    if (value > most) most_in = member;
    most = std::max(most, value);
    const double step = static_cast<double>(value) - mean;
    mean += step / static_cast<double>(++count);
    squares += step * (static_cast<double>(value) - mean);
  }

  double deviation(int64_t members) const {
    const double share = static_cast<double>(count) / static_cast<double>(members);
    return std::sqrt(squares / static_cast<double>(members) + mean * mean * share * (1 - share));
  }
};

// A rank, or a thread, with its part of each of the profile's weights.
struct Member {
  model::TrackId track = 0;  // any of its own
  std::vector<std::pair<uint32_t, int64_t>> parts;
  size_t compacted = 0;

  void add(uint32_t weight, int64_t value) {
    constexpr size_t kFewestCompacted = 256;
    parts.emplace_back(weight, value);
    if (parts.size() >= std::max(2 * compacted, kFewestCompacted)) compact();
  }

  void compact() {
    std::sort(parts.begin(), parts.end());
    compacted = 0;
    for (const auto& [weight, value] : parts) {
      if (compacted > 0 && parts[compacted - 1].first == weight) {
        model::add_to(parts[compacted - 1].second, value);
      } else {
        parts[compacted++] = {weight, value};
      }
    }
    parts.resize(compacted);
  }
};

class SpreadSheet {
 public:
  SpreadSheet(const Selection& selection, const ReportRequest& request)
      : selection_(selection),
        run_(selection.run()),
        request_(request),
        metric_(find_plain_metric(run_, request.metric)),
        ranks_(run_),
        is_across_ranks_(request.across == Across::kUnchosen ? ranks_.size() > 1
                                                             : request.across == Across::kRanks) {
    check_has_times(selection, metric_);
    if (is_across_ranks_ && ranks_.size() == 0)
      throw Error("the recording has no ranks",
                  "Use --across threads, or record under mpirun, srun or torchrun.");
  }

  Sheet make() {
    read_members();
    tree_ = make_call_tree(run_.paths, profile_, keys_by_function(run_.paths), Recursion::kMerge,
                           request_.reshaping);
    find_statistics();
    Sheet sheet(run_);
    const auto count = static_cast<int64_t>(members_.size());
    sheet.heading = fmt::format("Inclusive {} over {}", render::metric_text(metric_),
                                render::grouped(count, is_across_ranks_ ? "rank" : "thread"));
    sheet.lists = {tree_list()};
    sheet.fields = {{"across", "", std::string_view(is_across_ranks_ ? "ranks" : "threads")},
                    {"members", "", {count, "count"}}};
    if (is_across_ranks_)
      sheet.note = "A rank's threads are added up. To compare those, use --across threads.";
    sheet.main = {metric_.name, metric_.unit, {tree_.nodes[0].inclusive, metric_.unit}, profile_.events};
    return sheet;
  }

 private:
  std::optional<uint32_t> key_of(model::TrackId track) const {
    return is_across_ranks_ ? ranks_.index_of(track) : std::optional(track);
  }

  void read_members() {
    for (model::TrackId track = 0; is_across_ranks_ && track < run_.tracks.size(); ++track) {
      if (const auto key = key_of(track); key && selection_.has_track(track)) members_[*key].track = track;
    }
    PairIds weights;
    for_each_weight(selection_, metric_, [&](model::TrackId track, int64_t, const Weight& weight) {
      const std::optional<uint32_t> key = key_of(track);
      if (!key) return;
      const auto [id, is_new] = weights.intern(weight.stack, weight.leaf, profile_.weights.size());
      if (is_new) profile_.weights.push_back({weight.stack, weight.leaf});
      model::add_to(profile_.weights[id].value, weight.value);
      model::add_to(profile_.total, weight.value);
      ++profile_.events;
      members_.try_emplace(*key, Member{track}).first->second.add(id, weight.value);
    });
  }

  // Each member visits only the nodes that it has, children before parents.
  void find_statistics() {
    statistics_.resize(tree_.nodes.size());
    std::vector<int64_t> values(tree_.nodes.size());
    std::vector<bool> is_listed(tree_.nodes.size());
    for (const auto& [key, member] : members_) {
      std::vector<uint32_t> nodes;
      for (const auto& [weight, value] : member.parts) {
        uint32_t node = tree_.node_of_weight[weight];
        if (node == CallTree::kLeftOut) continue;
        model::add_to(values[node], value);
        for (; !is_listed[node]; node = tree_.nodes[node].parent) is_listed[nodes.emplace_back(node)] = true;
      }
      std::ranges::sort(nodes, std::greater());
      for (const uint32_t node : nodes) {
        const int64_t value = std::exchange(values[node], 0);
        statistics_[node].add(key, value);
        if (node != 0) model::add_to(values[tree_.nodes[node].parent], value);
        is_listed[node] = false;
      }
    }
  }

  std::vector<Datum> cells_of(uint32_t node) const {
    const Statistics& spread = statistics_[node];
    const auto members = static_cast<int64_t>(members_.size());
    const double mean = static_cast<double>(tree_.nodes[node].inclusive) / static_cast<double>(members);
    const auto most_in = members_.find(spread.most_in);
    const model::TrackId track = (most_in == members_.end() ? members_.begin() : most_in)->second.track;
    return {{spread.count < members ? 0 : spread.least, metric_.unit},
            Datum::real(mean, metric_.unit),
            {spread.most, metric_.unit},
            Datum::real(spread.deviation(members), metric_.unit),
            Datum::id(run_.process_of(track).rank, 0),
            is_across_ranks_ ? Datum() : Datum::id(run_.tracks[track].tid),
            {tree_.nodes[node].inclusive, metric_.unit}};
  }

  SheetList tree_list() const {
    std::vector<uint32_t> nodes;
    TreeView view = top_down_view(tree_, request_.limits, [&](auto of_row) { nodes.push_back(of_row[0]); });
    SheetList list{"rows",
                   "From callers to callees",
                   {{"min", "Min", Kind::kNumber, 1},
                    {"mean", "Mean"},
                    {"max", "Max"},
                    {"deviation", "Deviation", Kind::kNumber, 3},
                    {"max_rank", ranks_.size() > 0 ? "Max in rank" : "", Kind::kNumber, 2},
                    {"max_tid", is_across_ranks_ ? "" : "Max in TID", Kind::kNumber, 2},
                    {"inclusive"},
                    {"function", "Function", Kind::kFunction},
                    {"module", "Module", Kind::kText, 4},
                    {"id"},
                    {"parent"},
                    {"depth"}},
                   {},
                   view.left_out,
                   true};
    for (const TreeRow& branch : view.rows) {
      SheetRow& row = list.rows.emplace_back(SheetRow{cells_of(nodes[branch.serial])});
      row.cells.insert(
          row.cells.end(),
          {run_.function_of(branch.frame), run_.module_of(branch.frame), Datum::id(std::ssize(list.rows)),
           branch.parent == TreeRow::kNoParent ? Datum() : Datum::id(branch.parent + 1),
           Datum::id(branch.depth, 0)});
    }
    list.tree = std::move(view.rows);
    return list;
  }

  const Selection& selection_;
  const model::Run& run_;
  const ReportRequest& request_;
  Metric metric_;
  Ranks ranks_;
  bool is_across_ranks_;
  std::map<uint32_t, Member> members_;
  Profile profile_;
  CallTree tree_;
  std::vector<Statistics> statistics_;
};

Sheet spread_sheet(const Selection& selection, const ReportRequest& request) {
  return SpreadSheet(selection, request).make();
}

}  // namespace

const SheetView kSpreadSheet{has_several_ranks, spread_sheet};

}  // namespace wavelens::analysis
