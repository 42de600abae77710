#pragma once

#include "analysis/profile.hpp"
#include "analysis/table.hpp"

namespace wavelens::exporters {

// One line for each call path, "root;...;leaf VALUE": the input of flamegraph.pl, speedscope and others.
void write_folded(const model::Run& run, const analysis::Profile& profile, const analysis::Sink& sink);

}  // namespace wavelens::exporters
