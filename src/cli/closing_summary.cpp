#include "cli/closing_summary.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/render/report_text.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/reading.hpp"
#include "format/directory.hpp"

namespace wavelens::cli {

std::string closing_summary(const std::string& recording_path) {
  const model::Run run = open_run(recording_path);
  // Nobody asked for this, so it explains less than a report does.
  constexpr size_t kEventsToExplain = 150'000;
  const analysis::Report report =
      analysis::make_report(run, {.limits = analysis::find_view(analysis::views::kSummary).for_reading,
                                  .events_to_explain = kEventsToExplain});
  return analysis::render::brief_text(report, recording_path, style_of(STDERR_FILENO));
}

void tell_of_thread_traces(const std::string& recording_path) {
  const std::string folder = format::thread_trace_directory(recording_path);
  const auto count = std::ranges::count_if(list_directory(folder),
                                           [](const std::string& name) { return name.ends_with(".att"); });
  if (count == 0) {
    return tell("no thread trace was taken",
                "It needs ROCm 7, and a launch that --kernels and --launches choose.");
  }
  tell(fmt::format("left {} in {}", counted(count, "thread trace", "thread traces"), shell_quoted(folder)),
       "To see the waves: wavelens view " + shell_quoted(folder));
}

}  // namespace wavelens::cli
