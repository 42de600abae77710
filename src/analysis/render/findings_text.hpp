// An explanation for people.
#pragma once

#include <string>

#include "analysis/explain/explanation.hpp"
#include "analysis/render/grid.hpp"

namespace wavelens::analysis::render {

// "2.50 s", or of a part of the run, "the 2.50 s from 1.00 s on".
std::string extent_text(const explain::Explanation& explanation);
// "To tell ..., record with --io."
std::string question_text(const explain::OpenQuestion& question);
// "train.py:12", or nothing if the file is not known.
std::string source_text(const explain::Finding& finding);

// With the evidence and remedy of the first `most` findings. `recording` is its path.
std::string explanation_text(const model::Run& run, const explain::Explanation& explanation,
                             const std::string& recording, size_t most, const Style& style);

// A line for each of the best few, to lead a summary. Each begins with two spaces.
std::string top_findings_text(const explain::Explanation& explanation, size_t most, const Style& style);

}  // namespace wavelens::analysis::render
