#include "analysis/views/threads.hpp"

#include <algorithm>
#include <tuple>

#include "base/pair_ids.hpp"

namespace wavelens::analysis {
namespace {

class TrackTotals {
 public:
  explicit TrackTotals(const model::Run& run) : run_(run), rows_(run.tracks.size()) {
    for (model::TrackId id = 0; id < rows_.size(); ++id) rows_[id].track = id;
  }

  void add(model::TrackId track, int64_t ts, int64_t value, model::FrameId leaf) {
    ThreadRow& row = rows_[track];
    model::add_to(row.value, value);
    ++row.events;
    if (ts != model::kNoTime) row.times.include(ts);
    const auto [place, is_new] = places_.intern(track, run_.paths.frames[leaf].function, functions_.size());
    if (is_new) functions_.push_back({track, leaf, 0});
    model::add_to(functions_[place].value, value);
  }

  std::vector<ThreadRow> finish() {
    std::vector<int64_t> largest(rows_.size(), INT64_MIN);
    for (const FunctionTotal& function : functions_) {
      if (function.value <= largest[function.track]) continue;
      largest[function.track] = function.value;
      rows_[function.track].hottest = function.frame;
    }
    return std::move(rows_);
  }

 private:
  struct FunctionTotal {
    model::TrackId track;
    model::FrameId frame;
    int64_t value;
  };

  const model::Run& run_;
  std::vector<ThreadRow> rows_;
  std::vector<FunctionTotal> functions_;
  PairIds places_;
};

}  // namespace

ThreadsView threads_view(const Selection& selection, const Metric& metric, const Limits& limits) {
  const model::Run& run = selection.run();
  TrackTotals totals(run);
  for_each_weight(selection, metric, [&](model::TrackId track, int64_t ts, const Weight& weight) {
    totals.add(track, ts, weight.value, weight.leaf != 0 ? weight.leaf : run.paths.nodes[weight.stack].frame);
  });

  ThreadsView view{totals.finish()};
  std::erase_if(view.rows, [&](const ThreadRow& row) {
    const bool is_selected_thread =
        run.tracks[row.track].kind == model::TrackKind::kThread && selection.has_track(row.track);
    return row.events == 0 && (metric.is_gpu_time() || !is_selected_thread);
  });
  const auto identity = [&](const ThreadRow& row) {
    return std::tuple(run.process_of(row.track).pid, run.tracks[row.track].tid, row.track);
  };
  std::sort(view.rows.begin(), view.rows.end(), [&](const ThreadRow& a, const ThreadRow& b) {
    return a.value != b.value ? a.value > b.value : identity(a) < identity(b);
  });
  for (const ThreadRow& row : view.rows) {
    model::add_to(view.total, row.value);
    view.events += row.events;
  }
  const auto value = [](const ThreadRow& row) { return row.value; };
  view.left_out = apply_limits(view.rows, limits, view.total, value, value);
  return view;
}

}  // namespace wavelens::analysis
