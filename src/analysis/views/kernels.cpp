#include "analysis/views/kernels.hpp"

#include <algorithm>

#include "base/pair_ids.hpp"

namespace wavelens::analysis {

KernelsView kernels_view(const Selection& selection, const Limits& limits) {
  const std::vector<GpuWork> work = gpu_work(selection);
  const Profile profile = make_profile(work);
  KernelsView view{{}, {}, profile.total, profile.events, std::make_shared<PathTable>(selection.run())};

  PairIds row_places;
  PairIds launch_places;
  for (size_t i = 0; i < work.size(); ++i) {
    const auto [row_place, is_new_row] = row_places.intern(work[i].category, work[i].frame, view.rows.size());
    if (is_new_row) view.rows.push_back({work[i].category, work[i].frame});
    KernelRow& row = view.rows[row_place];
    row.statistics.add(work[i].statistics);

    const PathId launcher = view.paths->of(work[i].stack);
    const auto [launch_place, is_new_launch] =
        launch_places.intern(row_place, static_cast<uint32_t>(launcher), row.launches.size());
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
