#pragma once

#include "analysis/explain/explanation.hpp"
#include "analysis/sheets/sheet.hpp"

namespace wavelens::analysis {

// The view `findings`, whose list is also the summary's.
Sheet findings_sheet(const model::Run& run, const explain::Explanation& explanation);

}  // namespace wavelens::analysis
