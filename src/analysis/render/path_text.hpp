// A call path on one line.
#pragma once

#include <string>
#include <vector>

#include "analysis/render/grid.hpp"
#include "model/run.hpp"

namespace wavelens::analysis::render {

using Frames = std::vector<model::FrameId>;  // from the root

// What is the user's: from main or the thread's own function, to the first call into the system, and any
// label.
Cell call_path_cell(const model::Run& run, Frames frames);

// The same without a driver's unnamed frames at its end. Of a path through Python it has only the lines and
// the last name, since a framework has more frames between them than there is room for.
Cell brief_path_cell(const model::Run& run, Frames frames);

// Where a kernel came from, with as many of the innermost names as fit. For a graph, that is where it was
// replayed and where it was captured.
std::string launch_path_text(const model::Run& run, Frames frames, std::string_view kernel, size_t width);

}  // namespace wavelens::analysis::render
