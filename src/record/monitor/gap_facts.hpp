// The facts that tell which part of a run was recorded, beside format::fact::kWindowNs.
#pragma once

#include <string_view>

namespace wavelens::format::fact {

constexpr std::string_view kOnlyRegion = "only_region";      // the name that --region gave
constexpr std::string_view kHasGaps = "has_gaps";            // at some time a process was not recorded
constexpr std::string_view kPausedItself = "paused_itself";  // a process was seen to, through the API

}  // namespace wavelens::format::fact
