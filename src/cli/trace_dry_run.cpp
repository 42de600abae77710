#include "cli/trace_dry_run.hpp"

#include <fmt/core.h>

#include "analysis/render/data_formats.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "record/trace/dry_run.hpp"

namespace wavelens::cli {
namespace {

namespace render = analysis::render;
using record::DryRun;
using record::PlannedFunction;

std::string_view status_of(const PlannedFunction& function) {
  return function.skip_reason.empty() ? "traced" : "skipped";
}

void write_lines(const DryRun::Module& module, Output& output) {
  const auto traced = std::ranges::count(module.functions, "", &PlannedFunction::skip_reason);
  output.write(fmt::format("{}: {} of {} traced\n", render::to_plain_text(module.path), traced,
                           counted(module.functions.size(), "function", "functions")));
  for (const PlannedFunction& function : module.functions) {
    const std::string remark = function.calls_hooks ? "calls the compiler's hooks" : function.skip_reason;
    output.write(fmt::format("  {:7} {:7} B  {}{}\n", status_of(function), function.range.size,
                             render::to_plain_text(function.name),
                             remark.empty() ? "" : "  (" + remark + ")"));
  }
}

void write_rows(const DryRun& run, bool is_json, Output& output) {
  std::vector<std::vector<analysis::Value>> rows;
  for (const DryRun::Module& module : run.modules) {
    for (const PlannedFunction& function : module.functions) {
      rows.push_back({module.path, function.name, static_cast<int64_t>(function.range.start),
                      static_cast<int64_t>(function.range.size), status_of(function),
                      analysis::text_or_null(function.skip_reason)});
    }
  }
  size_t next = 0;
  const render::RowStream stream{{"module", "function", "address", "size", "status", "reason"},
                                 [&] { return next < rows.size() ? &rows[next++] : nullptr; }};
  const analysis::Sink sink = [&](std::string_view text) { output.write(text); };
  is_json ? render::write_json_array(stream, sink) : render::write_csv(stream, sink);
  if (is_json) sink("\n");
}

}  // namespace

Option dry_run_option() {
  return {"trace-dry-run",
          0,
          "FORMAT",
          "Run nothing, and list each chosen function as traced or skipped",
          {"text", "csv", "json"},
          false,
          "text"};
}

int print_dry_run(const Arguments& arguments, const record::RecordOptions& options) {
  if (!options.trace.is_on())
    throw UsageError("--trace-dry-run lists what --trace chooses", "Add --trace . to list every function.");
  const DryRun run = record::dry_run(options.command.at(0), options.trace);
  Output output;
  const std::string format = arguments.value("trace-dry-run").value_or("");
  if (format != "text") write_rows(run, format == "json", output);
  for (const DryRun::Module& module : run.modules) {
    if (format == "text" && !module.functions.empty()) write_lines(module, output);
  }
  output.finish();
  for (const format::Loss& complaint : run.complaints) tell(complaint.reason, complaint.remedy);
  return run.complaints.empty() ? kExitSuccess : kExitFailure;
}

}  // namespace wavelens::cli
