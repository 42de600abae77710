#include <fmt/core.h>

#include "analysis/render/short_name.hpp"
#include "analysis/render/view_text.hpp"
#include "analysis/render/wording.hpp"
#include "base/text.hpp"

namespace wavelens::analysis::render {
namespace {

std::string source_line(const model::Run& run, const model::Frame& frame) {
  if (frame.file == 0) return "(no line)";
  const std::string file = printable(run.strings[frame.file]);
  return frame.line == 0 ? file : fmt::format("{}:{}", file, frame.line);
}

std::string number_or_nothing(uint32_t number) {
  return number == 0 ? "" : std::to_string(number);
}

}  // namespace

Cell function_cell(const model::Run& run, model::FrameId frame, uint32_t recursion) {
  Cell cell(printable(run.function_of(frame)));
  if (run.paths.frames[frame].kind == model::FrameKind::kInline) cell.after = " [inlined]";
  cell.is_kernel = run.paths.frames[frame].kind == model::FrameKind::kGpu;
  if (recursion > 1) cell.after += fmt::format(" [{} deep]", grouped(recursion));
  return cell;
}

Cell function_cell(const model::Run& run, const FlatRow& row) {
  constexpr size_t kHostWidth = 24;
  Cell cell = function_cell(run, row.frame);
  if (cell.after.empty() || row.host == 0) return cell;
  cell.short_after = cell.after;
  cell.after = fmt::format(" [inlined in {}{}]", short_name(printable(run.function_of(row.host)), kHostWidth),
                           row.has_other_hosts ? ", …" : "");
  return cell;
}

std::string flat_text(const Report& report, const FlatView& view, const Style& style) {
  const model::Run& run = report.run;
  const bool has_lines = report.request.view == views::kLines;
  const bool by_exclusive = report.request.order == Order::kByExclusive;
  Grid grid({{"Exclusive", Content::kNumber, by_exclusive ? 2 : 3},
             {"%", Content::kNumber, by_exclusive ? 0 : 5},
             {"Inclusive", Content::kNumber, by_exclusive ? 3 : 2},
             {"%", Content::kNumber, by_exclusive ? 5 : 0},
             {"Line", Content::kPath, has_lines ? 0 : 1},
             {"Function", Content::kFunction, 0},
             {"Module", Content::kText, 6}});
  for (const FlatRow& row : view.rows) {
    grid.add_row({amount_text(row.exclusive, report.metric.unit), share_text(row.exclusive, report.total),
                  amount_text(row.inclusive, report.metric.unit), share_text(row.inclusive, report.total),
                  has_lines ? source_line(run, run.paths.frames[row.frame]) : "", function_cell(run, row),
                  printable(run.module_of(row.frame))});
  }
  return grid.render(style);
}

std::string threads_text(const Report& report, const ThreadsView& view, const Style& style) {
  const model::Run& run = report.run;
  const bool is_gpu = report.metric.is_gpu_time();
  Grid grid({{metric_text(report.metric), Content::kNumber, 1},
             {"%"},
             {is_gpu ? "Count" : "Samples", Content::kNumber, 7},
             {"PID", Content::kNumber, 3},
             {"Process", Content::kText, 4},
             {is_gpu ? "Device" : "TID"},
             {is_gpu ? "Queue" : "Thread", Content::kText},
             {"First", Content::kNumber, 8},
             {"Last", Content::kNumber, 8},
             {"Hottest", Content::kFunction, 5}});
  for (const ThreadRow& row : view.rows) {
    const model::Track& track = run.tracks[row.track];
    const format::Process& process = run.process_of(row.track);
    const auto time = [&](int64_t ts) { return row.times.empty() ? "" : human_duration(ts); };
    grid.add_row({amount_text(row.value, report.metric.unit), share_text(row.value, view.total),
                  grouped(row.events), number_or_nothing(process.pid), printable(process.name),
                  track.device >= 0 ? std::to_string(track.device) : number_or_nothing(track.tid),
                  printable(track.name), time(row.times.low), time(row.times.high),
                  printable(run.function_of(row.hottest))});
  }
  return grid.render(style);
}

}  // namespace wavelens::analysis::render
