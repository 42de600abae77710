// What the commands that read a recording share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/render/grid.hpp"
#include "analysis/selection.hpp"
#include "base/rank_list.hpp"
#include "cli/command.hpp"
#include "model/recording.hpp"

namespace wavelens::cli {

// The one that the user named, or else the newest in the current directory, which is then announced.
std::string recording_path(const std::optional<std::string>& given);

constexpr size_t kAnyNumberOfOperands = SIZE_MAX;

// What a reading command's operands stand for.
struct Source {
  std::string recording;           // into which other tools' files have been imported, if they are such
  std::string operand;             // for the commands that are suggested
  std::vector<std::string> files;  // those of other tools
};

// With no operands, it is the newest recording. Notes on an import go to stderr, unless the result will show
// them. Throws Error unless they can be read.
Source source_from(const std::vector<std::string>& operands, bool shows_notes = false);

// Sets the process up for reading recordings. open_run does so itself.
void prepare_to_read();
model::OpenOptions open_options(const Arguments& arguments);
model::Run open_run(const std::string& path, const Arguments& arguments = {});

// On stderr, for output that has no place for them.
void tell_losses(const model::Run& run);

Option format_option();
Option metric_option();
Option python_internals_option();
Option no_align_option();
std::vector<Option> source_options();
std::vector<Option> filter_options();
analysis::Filter filter_from(const Arguments& arguments);
// Empty if the option was not given. Throws UsageError.
RankList ranks_from(const Arguments& arguments, const std::string& option);

// The width is that of COLUMNS, or else of the terminal, or else `width_in_a_pipe`.
analysis::render::Style style_of(int fd, size_t width_in_a_pipe = analysis::render::Style().width);

}  // namespace wavelens::cli
