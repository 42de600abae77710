// What the sheets of thread traces share.
#pragma once

#include "analysis/report.hpp"
#include "analysis/waves/wave_trace.hpp"

namespace wavelens::analysis {

inline Sheet wave_sheet(const model::Run& run, std::string heading, std::string note) {
  Sheet sheet(run);
  sheet.heading = std::move(heading);
  sheet.note = waves::has_waves(run) ? std::move(note)
                                     : "Open a thread trace: rocprofv3's ui_output folder, or the folder "
                                       "thread_trace of a recording that was made with --gpu-thread-trace.";
  return sheet;
}

// People need it only where there are several.
inline SheetColumn dispatch_column(const waves::WaveTrace& trace) {
  return {"dispatch", trace.dispatches().size() > 1 ? "Dispatch" : "", SheetColumn::Kind::kText, 1};
}

}  // namespace wavelens::analysis
