#include "import/amd/csv_stats.hpp"
#include "import/gpu_terms.hpp"

#include "binary/demangle.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "import/amd/words.hpp"

namespace wavelens::importers::amd {
namespace {

enum class Subject : uint8_t { kKernel, kCopy, kCall };

// All tables of totals have one header. A marker and a kernel can have any name, so the file's has to tell.
std::optional<Subject> subject_of_file(std::string_view file_name) {
  const std::string words = name_key(file_name);
  if (has_any(words, {"kernelstats"})) return Subject::kKernel;
  if (has_any(words, {"copystats"})) return Subject::kCopy;
  if (has_any(words, {"apistats", "hipstats", "hsastats", "roctxstats", "allocationstats", "memorystats"}))
    return Subject::kCall;
  return std::nullopt;
}

Subject subject_of_row(std::string_view name) {
  if (name.starts_with("MEMORY_COPY")) return Subject::kCopy;
  if (has_any(name, {"(", "<", ".kd"}) || format::is_communication_kernel(name)) return Subject::kKernel;
  for (const std::string_view start : {"hip", "__hip", "hsa_", "nccl", "rocDec", "rocJpeg", "roctx",
                                       "MEMORY_ALLOCATION", "SCRATCH_MEMORY"}) {
    if (name.starts_with(start)) return Subject::kCall;
  }
  return name.ends_with("_API") || name.ends_with("_API_EXT") ? Subject::kCall : Subject::kKernel;
}

Frame frame_of(Subject subject, std::string_view name, Trace& trace) {
  if (subject == Subject::kCall) return {.function = trace.string(name)};
  if (subject == Subject::kCopy) return {format::FrameKind::kGpu, trace.string(copy_direction(name))};
  return {format::FrameKind::kGpu, trace.string(binary::demangle(kernel_name(name)))};
}

}  // namespace

bool is_domain_stats(std::string_view file_name) {
  return has_any(name_key(file_name), {"domainstats"});
}

bool is_call_stats(std::string_view file_name) {
  return subject_of_file(file_name) == Subject::kCall;
}

void read_stats(CsvTable& table, CsvProcesses& processes, Trace& trace) {
  const CsvProcesses::Owner owner(table);
  const std::optional<Subject> of_file = subject_of_file(table.input().name());
  const auto name = table.find({"name"});
  const auto calls = table.find({"calls"});
  const auto total = table.find({"totaldurationns"});
  while (table.next_row(name)) {
    const std::optional<int64_t> time = table.total(total);
    if (!time) continue;
    const Subject subject = of_file.value_or(subject_of_row(table.text(name)));
    const StackId stack = trace.stack(0, trace.frame(frame_of(subject, table.text(name), trace)));
    const TrackId track = processes.of_row(table, owner).tracks().whole();
    const MetricId metric =
        trace.metric(subject == Subject::kCall ? format::metric::kWallTime : "gpu_time", "ns");
    trace.add_sample(track, metric, std::nullopt, *time, stack);
    if (const int64_t count = table.number(calls); count >= 0)
      trace.add_sample(track, trace.metric("calls", "count"), std::nullopt, count, stack);
  }
}

}  // namespace wavelens::importers::amd
