#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/render/short_name.hpp"
#include "analysis/render/view_text.hpp"
#include "analysis/render/width.hpp"
#include "analysis/render/wording.hpp"
#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace wavelens::analysis::render {
namespace {

// The part of a launch path that is the user's: from main, up to a host stub that bears the kernel's name,
// and without the unnamed frames of a driver at its end.
std::vector<std::string_view> telling_names(const model::Run& run, const std::vector<model::FrameId>& frames,
                                            std::string_view kernel) {
  std::vector<std::string_view> names;
  for (const model::FrameId frame : frames) {
    const std::string_view name = run.function_of(frame);
    if (name == kernel && !names.empty()) break;
    if (name == "main") names.clear();
    names.push_back(name);
  }
  while (names.size() > 1 && names.back().find("+0x") != std::string_view::npos) names.pop_back();
  return names;
}

// As many of the innermost names as fit.
std::string path_text(const std::vector<std::string_view>& names, size_t width) {
  constexpr size_t kLongestName = 36;
  std::vector<std::string> parts;  // the innermost first
  size_t used = 0;
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    parts.push_back(short_name(printable(*name), kLongestName));
    used += width_of(parts.back()) + width_of(kArrow);
    if (used <= width || parts.size() == 1) continue;
    parts.back() = kEllipsis;
    break;
  }
  std::string text;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part)
    text.append(text.empty() ? "" : kArrow).append(*part);
  return text;
}

// A framework has more frames below the user's line than there is room for.
std::string python_lines_text(const model::Run& run, const Landmarks& landmarks) {
  std::string text;
  for (const model::FrameId id : {landmarks.own, landmarks.python == landmarks.own ? 0 : landmarks.python}) {
    const model::Frame& frame = run.paths.frames[id];
    if (frame.kind != model::FrameKind::kPython) continue;
    text += fmt::format("{}{}:{}", text.empty() ? "" : kArrow, printable(base_name(run.strings[frame.file])),
                        frame.line);
  }
  return text.empty() ? text : text + ": ";
}

std::string launches_text(const model::Run& run, const KernelsView& view, const KernelRow& row, size_t most,
                          size_t width) {
  constexpr size_t kWidthForAlignment = 60;
  const std::string indent(width >= kWidthForAlignment ? 6 : 2, ' ');
  const size_t shown = std::min(row.launches.size(), most);
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    const LaunchPath& path = row.launches[i];
    const std::string share =
        row.launches.size() == 1 ? "" : share_text(path.statistics.total, row.statistics.total) + " ";
    const auto names = telling_names(run, view.frames_of(path), run.function_of(row.frame));
    const std::string place = python_lines_text(run, view.paths->landmarks(path.path));
    const size_t room = most == SIZE_MAX ? kUnlimitedWidth : place.empty() ? width * 3 / 2 : width;
    text += wrapped(indent, share + "from " + place + path_text(names, room), width);
  }
  if (shown == 0 || shown == row.launches.size()) return text;
  return text + wrapped(indent,
                        "and from " + grouped(static_cast<int64_t>(row.launches.size() - shown), "more path"),
                        width);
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
      grid.add_lines(launches_text(run, view, row, most_launch_paths, style.width));
      has_rows = true;
    }
    if (has_rows) text += (text.empty() ? "" : "\n") + grid.render(style);
  }
  return text;
}

}  // namespace wavelens::analysis::render
