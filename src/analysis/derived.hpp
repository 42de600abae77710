#pragma once

#include <string>

#include "analysis/profile.hpp"
#include "analysis/sheets/sheets.hpp"

namespace wavelens::analysis {

// Whether it is a formula, and not just a name. Throws UsageError if it is neither.
bool is_derived(const model::Run& run, const std::string& metric);

// One name, which may be in quotes. Throws as find_metric does, and UsageError for a formula.
Metric find_plain_metric(const model::Run& run, const std::string& metric);

// The request's view, which must be one that takes a metric, of its formula. Throws Error for an unknown
// operand.
Sheet derived_sheet(const Selection& selection, const ReportRequest& request);

}  // namespace wavelens::analysis
