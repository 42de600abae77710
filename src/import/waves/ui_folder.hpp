// The JSON that rocprofv3 writes for ROCprof Compute Viewer: one folder for each dispatch.
#pragma once

#include <span>

#include "import/waves/dispatch.hpp"

namespace wavelens::importers::waves {

bool is_ui_file(const Input& input);

// All the files are of one folder.
void read_ui_folder(std::span<const Input* const> files, Trace& trace, Dispatch& dispatch);

// The runs of digits in a file's name: 2, 0, 1 and 3 for "se2_sm0_sl1_wv3.json".
std::vector<int64_t> numbers_in(std::string_view name);

}  // namespace wavelens::importers::waves
