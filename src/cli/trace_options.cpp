#include "cli/trace_options.hpp"

#include <cmath>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace wavelens::cli {
namespace {

std::vector<Pattern> patterns_from(const Arguments& arguments, const std::string& option) {
  std::vector<Pattern> patterns;
  for (const std::string& text : arguments.values(option))
    patterns.emplace_back(text, arguments.spelling(option));
  return patterns;
}

NameFilter filter_from(const Arguments& arguments, const std::string& suffix) {
  return {patterns_from(arguments, "trace" + suffix), patterns_from(arguments, "trace-exclude" + suffix)};
}

// Defaults for these may stand in a file or a variable, for the runs that trace.
void check_has_functions(const Arguments& arguments) {
  if (arguments.has("trace")) return;
  for (const Option& option : trace_options()) {
    if (!arguments.has(option.name) || arguments.origins.contains(option.name)) continue;
    throw UsageError("--" + option.name + " narrows what --trace chooses, and that was not given",
                     "Add --trace . to start from every function.");
  }
}

}  // namespace

std::vector<Option> trace_options() {
  return {
      {"trace", 0, "REGEX", "Record every call of the functions whose names match (repeatable)", {}, true},
      {"trace-exclude", 0, "REGEX", "Leave out those that match (repeatable)", {}, true},
      {"trace-module", 0, "REGEX", "Only in the programs and libraries whose paths match", {}, true},
      {"trace-exclude-module", 0, "REGEX", "Not in those that match", {}, true},
      {"trace-file", 0, "REGEX", "Only those from the source files whose paths match", {}, true},
      {"trace-exclude-file", 0, "REGEX", "Not those from the files that match", {}, true},
      {"trace-min-size", 0, "BYTES", "Only those with at least this much code"},
      {"trace-depth", 0, "N", "Only count the calls that are more than N traced calls deep"},
      {"trace-min-time", 0, "TIME", "Only count the calls that take less, as in 10us"},
      {"trace-throttle",
       0,
       "TIME",
       "Stop timing a hot function whose calls take less on average\n(default: 1us), and go on counting it",
       {},
       false,
       "1us"},
  };
}

record::TraceOptions trace_from(const Arguments& arguments) {
  constexpr uint64_t kLargestFunction = uint64_t{1} << 30;
  constexpr double kDeepest = 1e9;
  check_has_functions(arguments);
  const double depth = arguments.number("trace-depth", 1, kDeepest).value_or(0);
  if (depth != std::floor(depth)) arguments.refuse("trace-depth", "Give a whole number.");
  return {.functions = filter_from(arguments, ""),
          .modules = filter_from(arguments, "-module"),
          .files = filter_from(arguments, "-file"),
          .least_bytes = arguments.bytes("trace-min-size", kLargestFunction).value_or(0),
          .most_depth = static_cast<uint32_t>(depth),
          .least_ns = arguments.duration_ns("trace-min-time", 0).value_or(0),
          .throttle_ns = arguments.duration_ns("trace-throttle", 1).value_or(0)};
}

}  // namespace wavelens::cli
