#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/render/path_text.hpp"
#include "analysis/render/view_text.hpp"
#include "analysis/render/width.hpp"
#include "analysis/render/wording.hpp"
#include "base/clock.hpp"
#include "base/text.hpp"

namespace wavelens::analysis::render {
namespace {

std::string indent_for(size_t width) {
  constexpr size_t kWidthForAlignment = 60;
  std::string indent(width >= kWidthForAlignment ? 6 : 2, ' ');
  return indent;
}

// Paths that read alike are one. The heaviest is first.
std::vector<std::pair<std::string, int64_t>> origins_of(const model::Run& run, const KernelsView& view,
                                                        const KernelRow& row, size_t width) {
  std::map<std::string, int64_t> times;
  for (const LaunchPath& path : row.launches) {
    model::add_to(times[launch_path_text(run, view.frames_of(path), run.function_of(row.frame), width)],
                  path.statistics.total);
  }
  std::vector<std::pair<std::string, int64_t>> origins(times.begin(), times.end());
  std::stable_sort(origins.begin(), origins.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  return origins;
}

std::string launches_text(const model::Run& run, const KernelsView& view, const KernelRow& row, size_t most,
                          size_t width) {
  const auto origins = origins_of(run, view, row, most == SIZE_MAX ? kUnlimitedWidth : width);
  const size_t shown = std::min(origins.size(), most);
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    const std::string share =
        origins.size() == 1 ? "" : share_text(origins[i].second, row.statistics.total) + " ";
    text += wrapped(indent_for(width), share + "from " + origins[i].first, width);
  }
  if (shown == origins.size()) return text;
  return text + wrapped(indent_for(width),
                        "and from " + grouped(static_cast<int64_t>(origins.size() - shown), "more path"),
                        width);
}

std::string shape_text(const KernelRow& row, size_t width) {
  if (row.shape_count == 0) return "";
  const Shape& shape = row.shape;
  std::string text;
  const auto add = [&](const std::string& part) { text.append(text.empty() ? "" : ", ").append(part); };
  for (const auto& [name, x] : {std::pair("grid", kGridX), std::pair("block", kBlockX)}) {
    if (shape[x] < 0) continue;
    add(fmt::format("{} {}", name, shape[x]));
    const size_t last = shape[x + 2] > 1 ? x + 2 : shape[x + 1] > 1 ? x + 1 : x;
    for (size_t axis = x + 1; axis <= last; ++axis) text += fmt::format("×{}", shape[axis]);
  }
  if (shape[kRegisters] >= 0) add(grouped(shape[kRegisters], "register"));
  if (shape[kSharedBytes] >= 0) add(human_bytes(shape[kSharedBytes]) + " shared");
  if (row.shape_count > 1) {
    text += fmt::format(" ({} of its time; {} shapes)", share_text(row.shape_time, row.statistics.total),
                        grouped(row.shape_count));
  }
  return wrapped(indent_for(width), text, width);
}

std::string bandwidth_text(const SpanStatistics& statistics) {
  if (statistics.bytes < 0 || statistics.total <= 0) return "";
  const double rate = static_cast<double>(statistics.bytes) * kSecond / static_cast<double>(statistics.total);
  return human_bytes(static_cast<uint64_t>(std::min(rate, 1e18))) + "/s";
}

}  // namespace

std::string kernels_text(const model::Run& run, const KernelsView& view, size_t most_launch_paths,
                         const Style& style) {
  std::string text;
  for (const bool wants_kernels : {true, false}) {
    Grid grid({{"Total"},
               {"%", Content::kNumber, 3},
               {"Count", Content::kNumber, 1},
               {"Mean", Content::kNumber, 4},
               {"Deviation", Content::kNumber, 9},
               {"Min", Content::kNumber, 8},
               {"Max", Content::kNumber, 6},
               {"Occupancy", Content::kNumber, 7},
               {"Bytes", Content::kNumber, 2},
               {"Rate", Content::kNumber, 5},
               {wants_kernels ? "Kernel" : "Copy or memset", Content::kFunction}});
    bool has_rows = false;
    for (const KernelRow& row : view.rows) {
      if ((run.strings[row.category] == format::category::kKernel) != wants_kernels) continue;
      const SpanStatistics& all = row.statistics;
      const std::optional<double> deviation = all.deviation();
      const std::optional<double> occupancy = all.occupancy_percent();
      grid.add_row({human_duration(all.total), share_text(all.total, view.total), grouped(all.count),
                    human_duration(all.mean()), deviation ? human_duration(std::llround(*deviation)) : "",
                    human_duration(all.durations.low), human_duration(all.durations.high),
                    occupancy ? fmt::format("{:.0f}%", *occupancy) : "",
                    all.bytes < 0 ? "" : human_bytes(all.bytes), bandwidth_text(all),
                    function_cell(run, row.frame)});
      if (most_launch_paths != 0)
        grid.add_lines(shape_text(row, style.width) +
                       launches_text(run, view, row, most_launch_paths, style.width));
      has_rows = true;
    }
    if (has_rows) text += (text.empty() ? "" : "\n") + grid.render(style);
  }
  return text;
}

}  // namespace wavelens::analysis::render
