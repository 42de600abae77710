#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/costs.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "binary/cache.hpp"
#include "cli/commands.hpp"
#include "cli/compared_runs.hpp"
#include "cli/destination.hpp"
#include "cli/output.hpp"
#include "cli/reading.hpp"
#include "export/folded.hpp"
#include "export/writers.hpp"
#include "format/directory.hpp"
#include "server/html_export.hpp"

namespace wavelens::cli {
namespace {

using exporters::Excerpt;

// The first three can go to stdout, and only the first to a terminal.
enum class Shape { kText, kPage, kBinary, kDatabase, kDirectory };

struct Format {
  std::string_view name;
  std::string_view summary;
  std::string_view example;  // of its -o
  Shape shape = Shape::kText;
  bool takes_metric = true;
  // One of these, by its shape. The viewer's page has neither, as it is made from a recording.
  void (*to_sink)(Excerpt&, const analysis::Sink&) = nullptr;
  void (*to_path)(Excerpt&, const std::string&) = nullptr;
};

void write_folded(Excerpt& excerpt, const analysis::Sink& sink) {
  exporters::write_folded(excerpt.run(), analysis::make_profile(excerpt.selection(), excerpt.single_metric()),
                          sink);
}

// clang-format off
constexpr Format kFormats[] = {
    {"html", "the viewer with its answers, in one file that needs no server",
     "run.html", Shape::kPage, false},
    {"svg", "a flame graph, in one file",
     "run.svg", Shape::kPage, true, exporters::write_flame_graph},
    {"folded", "one line for each call path: root;...;leaf VALUE",
     "run.folded", Shape::kText, true, write_folded},
    {"pprof", "totals by call path, for pprof; all metrics unless --metric",
     "run.pb.gz", Shape::kBinary, true, exporters::write_pprof},
    {"perfetto", "the timeline, for ui.perfetto.dev",
     "run.pftrace", Shape::kBinary, true, exporters::write_perfetto},
    {"chrome", "the timeline, as Chrome's trace JSON",
     "run.json", Shape::kText, true, exporters::write_chrome},
    {"otf2", "the timeline, for Vampir and others; -o is a directory",
     "run-otf2", Shape::kDirectory, true, nullptr, exporters::write_otf2},
    {"sqlite", "the tables of 'wavelens query', as a plain database",
     "run.sqlite", Shape::kDatabase, true, nullptr, exporters::write_sqlite},
    {"rocpd", "spans and counters, as the database of AMD's tools",
     "run.db", Shape::kDatabase, false, nullptr, exporters::write_rocpd},
    {"kernel-csv", "one row for each kernel, as rocprofv3's kernel_trace.csv",
     "kernel_trace.csv", Shape::kText, false, exporters::write_kernel_csv},
    {"stats-csv", "one row for each kernel's name, as its kernel_stats.csv",
     "kernel_stats.csv", Shape::kText, false, exporters::write_stats_csv},
};
// clang-format on

constexpr const char* kExamples = R"(
Examples:
  wavelens export --format html -o run.html
  wavelens export run.wl --format svg --metric gpu_time -o gpu.svg
  wavelens export --format perfetto --from 2 --to 3 --rank 0-3 -o run.pftrace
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

void check_spares_input(const std::string& target, const Source& source) {
  if (belongs_to_recording(target, source.recording)) {
    throw Error("will not write to " + shell_quoted(target) + ", which is the name of a part of a recording",
                "Give -o another name.");
  }
  for (const std::string& file : source.files) {
    if (is_same_file(target, file))
      throw Error("will not write over " + shell_quoted(target) + ", which is being read",
                  "Give -o another name.");
  }
}

// Replacing a directory deletes all that is in it.
void check_is_replaceable(const std::string& directory) {
  if (access(directory.c_str(), F_OK) != 0) return;
  const std::string archive(exporters::kOtf2ArchiveName);
  const auto has_only = [](const std::string& path, const auto& is_ours) {
    return std::ranges::all_of(list_directory(path), is_ours);
  };
  const bool is_ours = is_directory(directory) && access(directory.c_str(), R_OK) == 0 &&
                       has_only(directory,
                                [&](const std::string& name) {
                                  return name == archive + ".otf2" || name == archive + ".def" ||
                                         (name == archive && is_directory(directory + "/" + name));
                                }) &&
                       has_only(directory + "/" + archive, [](const std::string& name) {
                         return name.ends_with(".evt") || name.ends_with(".def");
                       });
  if (is_ours && !is_same_file(directory, ".")) return;
  throw Error(
      "will not replace " + shell_quoted(directory) + ", which is in use or holds more than an OTF2 archive",
      "Give -o the name of a new directory.");
}

bool is_terminal(const std::string& target) {
  if (target == "-") return isatty(STDOUT_FILENO) != 0;
  struct stat status {};
  return stat(target.c_str(), &status) == 0 && S_ISCHR(status.st_mode) &&
         isatty(Fd(open(target.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)).get()) != 0;
}

void check_usage(const Format& format, const Arguments& arguments, const std::string& target) {
  if (!format.takes_metric && arguments.has("metric")) {
    throw UsageError(
        fmt::format("{} does not go with --format {}", arguments.spelling("metric"), format.name),
        format.shape == Shape::kPage ? "Leave it out: the page holds every metric."
                                     : "Leave it out: the format holds no samples.");
  }
  if (format.shape != Shape::kPage && arguments.has("baseline"))
    throw UsageError(arguments.spelling("baseline") + " goes only with --format html",
                     "Use 'wavelens diff' for text.");
  const std::string name_it = fmt::format("Add -o {}.", format.example);
  if (format.to_path != nullptr && (target == "-" || is_stream(target))) {
    throw UsageError(fmt::format("--format {} needs the name of a {}", format.name,
                                 format.shape == Shape::kDirectory ? "directory" : "regular file"),
                     name_it);
  }
  if (format.shape != Shape::kText && is_terminal(target)) {
    throw UsageError(fmt::format("will not write {} to the terminal",
                                 format.shape == Shape::kPage ? "a web page" : "binary data"),
                     name_it);
  }
}

void write_stream(const std::string& target, const std::function<void(const analysis::Sink&)>& write) {
  std::optional<Draft> draft;
  if (target != "-" && !is_stream(target)) draft.emplace(target, Draft::Kind::kFile);
  Output output(draft ? draft->path() : target, target);
  write([&](std::string_view text) { output.write(text); });
  output.finish();
  if (draft) draft->publish();
}

void export_page(const std::string& recording, const Arguments& arguments, const std::string& target) {
  prepare_to_read();
  const server::ExportedPage page = server::export_page(
      *server::open_snapshot(recording, open_options(arguments), baselines_from(arguments)));
  write_stream(target, [&](const analysis::Sink& sink) { sink(page.html); });
  for (const std::string& note : page.notes) tell(note);
}

// The page takes its title from the recording's name, so the cut one has the same.
void export_cut_page(const std::string& recording, const Arguments& arguments, const std::string& target) {
  const std::string cache = binary::cache_directory("exports");
  const Draft scratch((cache.empty() ? "/tmp" : cache) + "/page", Draft::Kind::kDirectory);
  const std::string_view name =
      base_name(std::string_view(recording).substr(0, recording.find_last_not_of('/') + 1));
  const std::string cut = fmt::format("{}/{}", scratch.path(), name == "." || name == ".." ? "run" : name);
  if (mkdir(cut.c_str(), 0700) != 0) throw system_error("cannot create " + cut, errno);
  {
    const model::Run run = open_run(recording, arguments);
    exporters::write_recording(Excerpt(run, filter_from(arguments), std::nullopt), recording, cut);
  }
  export_page(cut, arguments, target);
}

void export_events(const Format& format, const std::string& recording, const Arguments& arguments,
                   const std::string& target) {
  const model::Run run = open_run(recording, arguments);
  const std::optional<std::string> metric = arguments.value("metric");
  Excerpt excerpt(run, filter_from(arguments),
                  metric ? std::optional(analysis::find_plain_metric(run, *metric)) : std::nullopt);
  tell_losses(run);
  if (format.to_sink != nullptr) {
    write_stream(target, [&](const analysis::Sink& sink) { format.to_sink(excerpt, sink); });
  } else {
    Draft draft(target, format.shape == Shape::kDirectory ? Draft::Kind::kDirectory : Draft::Kind::kFile);
    format.to_path(excerpt, draft.path());
    draft.publish();
  }
  for (const std::string& note : excerpt.notes()) tell(note);
}

int export_recording(const Arguments& arguments) {
  const Format* const format =
      std::ranges::find(kFormats, arguments.value("format").value_or(""), &Format::name);
  if (format == std::end(kFormats)) {
    std::string names;
    for (const Format& each : kFormats) names.append(names.empty() ? "" : ", ").append(each.name);
    throw UsageError("export needs --format", fmt::format("Choose from: {}.", names));
  }
  const bool is_cut = filter_from(arguments) != analysis::Filter();
  const std::string target = arguments.value("output").value_or("-");
  check_usage(*format, arguments, target);
  if (format->shape == Shape::kDirectory) check_is_replaceable(target);
  const Source source = source_from(arguments.operands);
  if (target != "-") check_spares_input(target, source);

  if (format->to_sink != nullptr || format->to_path != nullptr) {
    export_events(*format, source.recording, arguments, target);
  } else {
    (is_cut ? export_cut_page : export_page)(source.recording, arguments, target);
  }
  return kExitSuccess;
}

}  // namespace

Command export_command() {
  std::vector<Option> options = {
      {"format", 0, "FORMAT", "The format to write"},
      {"output", 'o', "FILE", "Where to write it (default: stdout)"},
      metric_option(),
      baseline_option(),
      python_internals_option(),
      no_align_option(),
  };
  for (Option& option : filter_options()) options.push_back(std::move(option));
  std::string footer = "Formats:\n";
  for (const Format& format : kFormats) {
    options[0].choices.emplace_back(format.name);
    footer += fmt::format("  {:<12}{}\n", format.name, format.summary);
  }
  return {"export",
          "Write a recording in another tool's format",
          "[REC...]",
          kAnyNumberOfOperands,
          false,
          options,
          footer + kExamples,
          export_recording};
}

}  // namespace wavelens::cli
