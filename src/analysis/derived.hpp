#pragma once

#include "analysis/costs.hpp"
#include "analysis/sheets/sheets.hpp"

namespace wavelens::analysis {

// The request's view, which must be one that takes a metric, of its formula. Throws Error for an unknown
// operand.
Sheet derived_sheet(const Selection& selection, const ReportRequest& request);

}  // namespace wavelens::analysis
