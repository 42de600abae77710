#pragma once

#include <string>

#include "analysis/render/grid.hpp"
#include "analysis/report.hpp"

namespace wavelens::analysis::render {

// Under the view's default limits it fits in 60 lines together with `ending`, which follows it.
std::string faults_text(const model::Run& run, const ReportRequest& request, const std::string& recording,
                        const Style& style, const std::string& ending = "");

}  // namespace wavelens::analysis::render
