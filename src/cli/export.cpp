#include <sys/stat.h>
#include <unistd.h>

#include "analysis/derived.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/reading.hpp"
#include "export/folded.hpp"
#include "format/directory.hpp"
#include "server/html_export.hpp"

namespace wavelens::cli {
namespace {

constexpr const char* kFooter = R"(Formats:
  folded   one line for each call path: root;...;leaf VALUE
  html     the viewer with its answers, in one file that needs no server

Examples:
  wavelens export --format folded | flamegraph.pl > cpu.svg
  wavelens export run.wl --format folded --metric gpu_time -o gpu.folded
  wavelens export --format html -o run.html
)";

// Compares the files themselves, so that no link or other spelling of a path gets past.
bool is_same_file(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

bool belongs_to_recording(const std::string& path, const std::string& recording) {
  const std::string names = format::names_directory(recording);
  std::vector<std::string> files = format::stream_paths(recording);
  for (const std::string& name : list_directory(names)) files.push_back((names + "/").append(name));
  for (const std::string& file : files) {
    if (is_same_file(path, file)) return true;
  }
  // A new file with one of these names would be read as a damaged part, here or in any other recording.
  return path.ends_with(".wlstream") || path.ends_with(".wlnames");
}

void export_folded(const Arguments& arguments, const analysis::Filter& filter, const std::string& path,
                   const std::string& target) {
  const model::Run run = open_run(path, arguments);
  const analysis::Metric metric = analysis::find_plain_metric(run, arguments.value("metric").value_or(""));
  analysis::check_has_times({run, filter}, metric);
  const analysis::Profile profile = analysis::make_profile({run, filter}, metric);
  tell_losses(run);

  Output output(target);
  exporters::write_folded(run, profile, [&](std::string_view text) { output.write(text); });
  output.finish();
}

void export_html(const Arguments& arguments, const std::string& path, const std::string& target) {
  std::vector<Option> choices = filter_options();
  choices.push_back(metric_option());
  for (const Option& option : choices) {
    if (arguments.has(option.name)) {
      throw UsageError(arguments.spelling(option.name) + " does not go with --format html",
                       "Leave it out: the page holds the whole run, and every metric.");
    }
  }
  if (!arguments.has("output") && isatty(STDOUT_FILENO) != 0)
    throw UsageError("will not write a web page to the terminal", "Add -o FILE.html.");
  prepare_to_read();
  const server::ExportedPage page =
      server::export_page(*server::open_snapshot(path, open_options(arguments)));
  Output output(target);
  output.write(page.html);
  output.finish();
  for (const std::string& note : page.notes) tell(note);
}

int export_recording(const Arguments& arguments) {
  if (!arguments.has("format")) throw UsageError("export needs --format", "Choose from: folded, html.");
  const analysis::Filter filter = filter_from(arguments);
  const Source source = source_from(arguments.operands);
  const std::string& path = source.recording;
  const std::string target = arguments.value("output").value_or("-");
  if (target != "-" && belongs_to_recording(target, path)) {
    throw Error("will not write to " + shell_quoted(target) + ", which is the name of a part of a recording",
                "Give -o another name.");
  }
  for (const std::string& file : source.files) {
    if (target != "-" && is_same_file(target, file))
      throw Error("will not write over " + shell_quoted(target) + ", which is being read",
                  "Give -o another name.");
  }
  if (arguments.value("format") == "html") {
    export_html(arguments, path, target);
  } else {
    export_folded(arguments, filter, path, target);
  }
  return kExitSuccess;
}

}  // namespace

Command export_command() {
  std::vector<Option> options = {
      {"format", 0, "FORMAT", "The format to write", {"folded", "html"}},
      {"output", 'o', "FILE", "Where to write it (default: stdout)"},
      metric_option(),
      python_internals_option(),
  };
  for (Option& option : filter_options()) options.push_back(std::move(option));
  return {"export",   "Write a recording in another tool's format",
          "[REC...]", kAnyNumberOfOperands,
          false,      options,
          kFooter,    export_recording};
}

}  // namespace wavelens::cli
