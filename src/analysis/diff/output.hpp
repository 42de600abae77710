#pragma once

#include <string>

#include "analysis/diff/lists.hpp"
#include "analysis/render/grid.hpp"
#include "analysis/table.hpp"

namespace wavelens::analysis::diff {

// In text.cpp.
std::string plain_text(const Result& result, const render::Style& style);
std::string markdown(const Result& result);
// Whether it passed, and by what.
std::string gate_text(const JudgedGate& judged);

// In data.cpp.
void write_csv(const Result& result, const Sink& sink);
void write_json(const Result& result, const Sink& sink);

}  // namespace wavelens::analysis::diff
