// The parts from which report_text is put together. Each returns whole lines.
#pragma once

#include <string>
#include <vector>

#include "analysis/render/grid.hpp"
#include "analysis/report.hpp"

namespace wavelens::analysis::render {

// The name, with a remark if it is inlined or calls itself.
Cell function_cell(const model::Run& run, model::FrameId frame, uint32_t recursion = 1);
// The same, and what it was inlined into.
Cell function_cell(const model::Run& run, const FlatRow& row);

// Why a view is empty, as one unwrapped sentence.
std::string no_events_text(const Report& report);

// In list_text.cpp.
std::string flat_text(const Report& report, const FlatView& view, const Style& style);
std::string threads_text(const Report& report, const ThreadsView& view, const Style& style);

// In tree_text.cpp.
std::string tree_text(const Report& report, const TreeView& view, const Style& style);
std::string hot_path_text(const Report& report, const std::vector<TreeRow>& path, const Style& style);

// What goes before each row's name.
std::vector<std::string> tree_guides(const std::vector<TreeRow>& rows, size_t width);

// In sheet_text.cpp.
std::string sheet_text(const Report& report, const Sheet& sheet, const Style& style);

// In kernels_text.cpp.
std::string kernels_text(const model::Run& run, const KernelsView& view, size_t most_launch_paths,
                         const Style& style);

// In summary_text.cpp. The facts are labels and their texts, of which the command is the first.
std::vector<std::pair<std::string_view, std::string>> summary_facts(const Report& report,
                                                                    const Summary& summary);
std::string summary_text(const Report& report, const Summary& summary, const Style& style);
std::string next_commands_text(const Report& report, const std::string& recording, const Style& style);

}  // namespace wavelens::analysis::render
