#include "analysis/views/kernels.hpp"

#include <algorithm>
#include <map>

#include "base/pair_ids.hpp"

namespace wavelens::analysis {
namespace {

class ShapeTimes {
 public:
  explicit ShapeTimes(const model::Run& run) : run_(run) {}

  void add(const model::Span& span, const SpanValues& values) {
    Shape shape;
    shape.fill(-1);
    for (const model::SpanValue& value : values.all()) {
      if (const size_t place = place_of(value.name); place < shape.size()) shape[place] = value.value;
    }
    if (*std::max_element(shape.begin(), shape.end()) >= 0)
      model::add_to(times_[{span.category, run_.gpu_frames.at(span.name)}][shape], span.duration);
  }

  void describe(KernelRow& row) {
    for (const auto& [shape, time] : times_[{row.category, row.frame}]) {
      if (row.shape_count++ != 0 && time <= row.shape_time) continue;
      row.shape = shape;
      row.shape_time = time;
    }
  }

 private:
  size_t place_of(model::StringId name) {
    if (name >= places_.size()) places_.resize(name + 1, kNotAsked);
    if (places_[name] == kNotAsked) {
      places_[name] =
          static_cast<uint8_t>(std::find(std::begin(kShapeNames), std::end(kShapeNames), run_.strings[name]) -
                               std::begin(kShapeNames));
    }
    return places_[name];
  }

  static constexpr uint8_t kNotAsked = UINT8_MAX;

  const model::Run& run_;
  std::vector<uint8_t> places_;  // in a Shape, by the name of a value
  std::map<std::pair<model::StringId, model::FrameId>, std::map<Shape, int64_t>> times_;
};

}  // namespace

KernelsView kernels_view(const Selection& selection, const Limits& limits) {
  ShapeTimes shapes(selection.run());
  const std::vector<GpuWork> work = gpu_work(
      selection, [&](const model::Span& span, const SpanValues& values) { shapes.add(span, values); });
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
    LaunchPath& launch = row.launches[launch_place];
    launch.statistics.add(work[i].statistics);
    if (work[i].statistics.total >= launch.heaviest.value)
      launch.heaviest = {work[i].stack, work[i].statistics.total};
  }

  const auto is_heavier = [](const auto& a, const auto& b) {
    return a.statistics.total > b.statistics.total;
  };
  std::stable_sort(view.rows.begin(), view.rows.end(), is_heavier);
  for (KernelRow& row : view.rows) std::stable_sort(row.launches.begin(), row.launches.end(), is_heavier);
  const auto total = [](const KernelRow& row) { return row.statistics.total; };
  view.left_out = apply_limits(view.rows, limits, view.total, total, total);
  for (KernelRow& row : view.rows) shapes.describe(row);
  return view;
}

}  // namespace wavelens::analysis
