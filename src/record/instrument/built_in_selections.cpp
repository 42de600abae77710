#include "record/instrument/built_in_selections.hpp"

#include "base/error.hpp"
#include "binary/instrument/copy.hpp"

namespace wavelens::record {

BuiltInSelections::BuiltInSelections(TraceOptions& options, const std::string& first_file, Parse parse)
    : options_(options), first_(options), parse_(std::move(parse)), by_path_{{first_file, options}} {
  std::string patterns;
  for (const Pattern& pattern : first_.functions.included)
    patterns += (patterns.empty() ? "" : "|") + pattern.text();
  options.modules = {{Pattern("", [this](const std::string& path) { return turn_to(path); })}, {}};
  options.functions = {
      {Pattern(patterns, [this](const std::string& name) { return present_->functions.includes(name); })},
      {Pattern("", [this](const std::string& name) { return present_->functions.excludes(name); })}};
}

// Only the first file can choose modules other than itself.
bool BuiltInSelections::turn_to(const std::string& path) {
  const auto [entry, is_new] = by_path_.try_emplace(path);
  if (is_new) entry->second = read_selection(path);
  const std::optional<TraceOptions>& own = entry->second;
  present_ = own ? &*own : &first_;
  options_.files = present_->files;
  options_.least_bytes = present_->least_bytes;
  return (own || !first_.modules.included.empty()) && present_->modules.admits(path);
}

std::optional<TraceOptions> BuiltInSelections::read_selection(const std::string& path) const {
  const std::vector<std::string> command = binary::embedded_command(open_regular_file(path).get());
  try {
    return command.empty() ? std::nullopt : std::optional(parse_(command));
  } catch (const Error&) {
    return std::nullopt;  // it was damaged after it was written
  }
}

}  // namespace wavelens::record
