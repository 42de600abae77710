// rocprofv3's kernel_trace.csv and kernel_stats.csv.
#include <fmt/core.h>

#include <map>

#include "analysis/render/data_formats.hpp"
#include "export/dispatch.hpp"
#include "export/writers.hpp"

namespace wavelens::exporters {
namespace {

using analysis::Value;
using analysis::render::csv_line;

std::string without_kernels(const model::Run& run) {
  const std::optional<model::MetricId> time = run.find_metric("gpu_time");
  if (time && run.metrics[*time].lacks_times) {
    return "the run has only totals of GPU time, and this format is made from single launches, so the file "
           "has "
           "only its header (--format folded holds the totals)";
  }
  return "there are no kernels to export, so the file has only its header";
}

void for_each_kernel(Excerpt& excerpt, const analysis::SpanVisitor& visit) {
  uint64_t others = 0;
  bool has_kernels = false;
  excerpt.selection().for_each_gpu_work([&](const model::Span& span, const analysis::SpanValues& values) {
    if (excerpt.run().strings[span.category] != format::category::kKernel) return void(++others);
    has_kernels = true;
    visit(span, values);
  });
  if (others != 0)
    excerpt.note(
        fmt::format("left out, as the format has only kernels: copies and memsets, {} in all", others));
  if (!has_kernels) excerpt.note(without_kernels(excerpt.run()));
}

// Counts from 1, in the order of first use.
int64_t ordinal(std::map<uint32_t, int64_t>& ordinals, uint32_t key) {
  return ordinals.try_emplace(key, ordinals.size() + 1).first->second;
}

// Both have the digits that rocprofv3 writes.
std::string time_text(double ns) {
  return ns > 0.01 ? fmt::format("{:.6f}", ns) : fmt::format("{:.8e}", ns);
}

std::string percent_text(double percent) {
  return percent >= 1     ? fmt::format("{:.2f}", percent)
         : percent > 0.01 ? fmt::format("{:.4f}", percent)
                          : fmt::format("{:.3e}", percent);
}

}  // namespace

void write_kernel_csv(Excerpt& excerpt, const analysis::Sink& sink) {
  const model::Run& run = excerpt.run();
  sink(csv_line(
      {"Kind",          "Agent_Id",         "Queue_Id",         "Stream_Id",        "Thread_Id",
       "Dispatch_Id",   "Kernel_Id",        "Kernel_Name",      "Correlation_Id",   "Start_Timestamp",
       "End_Timestamp", "LDS_Block_Size",   "Scratch_Size",     "VGPR_Count",       "Accum_VGPR_Count",
       "SGPR_Count",    "Workgroup_Size_X", "Workgroup_Size_Y", "Workgroup_Size_Z", "Grid_Size_X",
       "Grid_Size_Y",   "Grid_Size_Z"}));
  std::map<uint32_t, int64_t> queue_ids;
  std::map<uint32_t, int64_t> kernel_ids;
  int64_t dispatch_id = 0;
  uint64_t incomplete = 0;
  for_each_kernel(excerpt, [&](const model::Span& span, const analysis::SpanValues& values) {
    const Dispatch kernel(values);
    incomplete += kernel.has_unknowns;
    // No table of agents goes with it, so the number is all that tells which GPU it is.
    const std::string agent = fmt::format("Agent {}", std::max(run.tracks[span.track].device, 0));
    const int64_t queue = ordinal(queue_ids, span.track);
    const int64_t thread = span.cause == 0 ? 0 : run.tracks[span.cause_track].tid;
    sink(csv_line({"KERNEL_DISPATCH",
                   agent,
                   queue,
                   queue,
                   thread,
                   ++dispatch_id,
                   ordinal(kernel_ids, span.name),
                   run.strings[span.name],
                   span.cause == 0 ? values.id() : span.cause,
                   excerpt.unix_ns(span.ts),
                   excerpt.unix_ns(end_of(span)),
                   kernel.shared_bytes,
                   kernel.scratch_bytes,
                   kernel.registers,
                   int64_t{0},
                   kernel.scalar_registers,
                   kernel.workgroup[0],
                   kernel.workgroup[1],
                   kernel.workgroup[2],
                   kernel.grid[0],
                   kernel.grid[1],
                   kernel.grid[2]}));
  });
  excerpt.note_count(incomplete, "kernel",
                     "written with 0 for sizes or registers that the run does not tell");
}

void write_stats_csv(Excerpt& excerpt, const analysis::Sink& sink) {
  using Row = std::pair<std::string_view, analysis::SpanStatistics>;
  std::map<model::StringId, analysis::SpanStatistics> by_name;
  double total = 0;
  for_each_kernel(excerpt, [&](const model::Span& span, const analysis::SpanValues&) {
    by_name[span.name].add(span);
    total += static_cast<double>(span.duration);
  });
  std::vector<Row> rows;
  rows.reserve(by_name.size());
  for (const auto& [name, statistics] : by_name) rows.emplace_back(excerpt.run().strings[name], statistics);
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return std::pair(b.second.total, a.first) < std::pair(a.second.total, b.first);
  });

  sink(csv_line({"Name", "Calls", "TotalDurationNs", "AverageNs", "Percentage", "MinNs", "MaxNs", "StdDev"}));
  for (const auto& [name, all] : rows) {
    const auto time = static_cast<double>(all.total);
    sink(csv_line({name, all.count, all.total, time_text(time / static_cast<double>(all.count)),
                   percent_text(total == 0 ? 0 : time / total * 100), all.durations.low, all.durations.high,
                   time_text(all.deviation().value_or(0))}));
  }
}

}  // namespace wavelens::exporters
