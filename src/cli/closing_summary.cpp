#include "cli/closing_summary.hpp"

#include <unistd.h>

#include "analysis/render/report_text.hpp"
#include "cli/reading.hpp"

namespace wavelens::cli {

std::string closing_summary(const std::string& recording_path) {
  const model::Run run = open_run(recording_path);
  const analysis::Report report =
      analysis::make_report(run, {.limits = analysis::find_view(analysis::views::kSummary).for_reading});
  return analysis::render::brief_text(report, recording_path, style_of(STDERR_FILENO));
}

}  // namespace wavelens::cli
