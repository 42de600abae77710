#include "analysis/views/kernels.hpp"

#include <algorithm>

#include "base/pair_ids.hpp"

namespace wavelens::analysis {

std::vector<model::FrameId> KernelsView::frames_of(const LaunchPath& path) const {
  std::vector<model::FrameId> frames;
  for (uint32_t id = path.node; id != 0; id = tree.nodes[id].parent) frames.push_back(tree.nodes[id].frame);
  std::reverse(frames.begin(), frames.end());
  return frames;
}

KernelsView kernels_view(const Selection& selection, const Limits& limits) {
  const model::CallPaths& paths = selection.run().paths;
  const std::vector<GpuWork> work = gpu_work(selection);
  const Profile profile = make_profile(work);
  KernelsView view{{},
                   {},
                   profile.total,
                   profile.events,
                   make_call_tree(paths, profile, keys_by_function(paths), Recursion::kKeep)};

  PairIds row_places;
  PairIds launch_places;
  for (size_t i = 0; i < work.size(); ++i) {
    const auto [row_place, is_new_row] = row_places.intern(work[i].category, work[i].frame, view.rows.size());
    if (is_new_row) view.rows.push_back({work[i].category, work[i].frame});
    KernelRow& row = view.rows[row_place];
    row.statistics.add(work[i].statistics);

    const uint32_t launcher = view.tree.nodes[view.tree.node_of_weight[i]].parent;
    const auto [launch_place, is_new_launch] = launch_places.intern(row_place, launcher, row.launches.size());
    if (is_new_launch) row.launches.push_back({launcher});
    row.launches[launch_place].statistics.add(work[i].statistics);
  }

  const auto is_heavier = [](const auto& a, const auto& b) {
    return a.statistics.total > b.statistics.total;
  };
  std::stable_sort(view.rows.begin(), view.rows.end(), is_heavier);
  for (KernelRow& row : view.rows) std::stable_sort(row.launches.begin(), row.launches.end(), is_heavier);
  const auto total = [](const KernelRow& row) { return row.statistics.total; };
  view.left_out = apply_limits(view.rows, limits, view.total, total, total);
  return view;
}

}  // namespace wavelens::analysis
