#include "analysis/sheets/sheets.hpp"

namespace wavelens::analysis {

const SheetView kCriticalPathSheet = {
    [](const model::Run&) { return false; },
    [](const Selection& selection, const ReportRequest&) { return Sheet(selection.run()); }};

}  // namespace wavelens::analysis
