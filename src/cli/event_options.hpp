#pragma once

#include <vector>

#include "cli/command.hpp"
#include "record/events/event.hpp"

namespace wavelens::cli {

// Those of --event and --count. Throws UsageError for one that is unknown or wrongly written, and Error for
// one that this machine cannot count.
std::vector<record::Event> events_from(const Arguments& arguments);

}  // namespace wavelens::cli
