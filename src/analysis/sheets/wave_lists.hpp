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

// For a list that is in order of time, and may be too long to hold. The limit keeps its beginning.
inline void make_rows_lazily(SheetList& list, size_t count, const Limits& limits,
                             std::function<SheetRow(size_t)> make) {
  list.maker = {std::min(count, limits.rows), std::move(make)};
  list.left_out.rows = static_cast<int64_t>(count - list.maker.count);
  list.is_ranked = true;
}

// People need it only where there are several.
inline SheetColumn dispatch_column(const waves::WaveTrace& trace) {
  return {"dispatch", trace.dispatches().size() > 1 ? "Dispatch" : "", SheetColumn::Kind::kText, 1};
}

}  // namespace wavelens::analysis
