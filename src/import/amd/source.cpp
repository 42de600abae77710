#include "import/amd/source.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "import/amd/passes.hpp"
#include "import/amd/words.hpp"

namespace wavelens::importers::amd {
namespace {

// "pmc_1", as rocprofv3 names the folder of each pass.
bool is_pass_folder(std::string_view name) {
  const size_t gap = name.find('_');
  if (gap == std::string_view::npos || gap + 1 == name.size()) return false;
  return (name.starts_with("pmc_") || name.starts_with("pass_")) &&
         name.find_first_not_of("0123456789", gap + 1) == std::string_view::npos;
}

// A file's folder, less the part that tells passes apart.
struct Site {
  explicit Site(std::string_view path) {
    for (const std::string_view name : split(directory_name(path), '/'))
      (is_pass_folder(name) ? pass_folder : folder).append(name).append("/");
  }

  std::string folder;
  std::string pass_folder;
};

bool is_named(const Source& source, std::string_view start) {
  return lower_case(base_name(source.path())).starts_with(start);
}

// A folder that all of them are in tells none apart, whatever its name.
bool has_pass_folders(const Sources& sources) {
  const std::string first = Site(sources.front()->path()).pass_folder;
  return std::ranges::any_of(sources,
                             [&](const auto& source) { return Site(source->path()).pass_folder != first; });
}

Layout layout_of(const Sources& sources) {
  if (has_pass_folders(sources)) return Layout::kPassFolders;
  const auto marks_workload = [](const auto& source) {
    return is_named(*source, "pmc_perf") || is_named(*source, "timestamps.");
  };
  return std::ranges::any_of(sources, marks_workload) ? Layout::kWorkload : Layout::kUnknown;
}

struct Outcome {
  Merged merged;
  std::optional<int64_t> some_time;
  std::vector<ProcessId> timeless;
};

void finish(std::unique_ptr<Source> source, Outcome& outcome) {
  source->finish();
  for (const ProcessBuilder& process : source->processes()) {
    if (!outcome.some_time) outcome.some_time = process.some_time();
    if (!process.some_time()) outcome.timeless.push_back(process.id());
  }
}

void read_site(Sources& sources, Outcome& outcome, Trace& trace) {
  const Layout layout = layout_of(sources);
  const bool has_counters =
      std::any_of(sources.begin(), sources.end(), [](const auto& source) { return source->has_counters(); });
  if (sources.size() == 1 || (layout == Layout::kUnknown && !has_counters)) {
    for (std::unique_ptr<Source>& source : sources) finish(std::move(source), outcome);
    return;
  }
  std::vector<Pass> passes;
  for (const std::unique_ptr<Source>& source : sources) {
    source->hold_dispatches();
    const std::string folder = layout == Layout::kPassFolders ? Site(source->path()).pass_folder : "";
    for (ProcessBuilder& process : source->processes())
      passes.push_back({&process, folder, is_named(*source, "pmc_perf.")});
  }
  merge_passes(passes, layout, outcome.merged, trace);
  for (std::unique_ptr<Source>& source : sources) finish(std::move(source), outcome);
}

}  // namespace

Source::Source(Trace& trace, const Input& input)
    : trace_(trace), input_(input), path_(full_path(input.path)) {}

void Source::hold_dispatches() {
  may_be_pass_ = true;
  read_dispatches();
}

void Source::finish() {
  trace_.salvage(input_, [&] {
    if (!may_be_pass_) read_dispatches();
    for (ProcessBuilder& process : processes_) process.release_held();
    if (processes_.empty() || !std::ranges::all_of(processes_, &ProcessBuilder::is_dropped)) read_rest();
    for (ProcessBuilder& process : processes_) process.finish();
    if (const std::optional<Damage> met = damage()) throw Damage(met->what(), met->remedy());
  });
}

ProcessBuilder& Source::add_process(format::Process process) {
  if (process.rank < 0) process.rank = rank_in_path(path_);
  if (process.name.empty()) process.name = base_name(path_);
  return processes_.emplace_back(trace_, std::move(process), may_be_pass_);
}

void read_sources(Sources sources, std::string_view note, Trace& trace) {
  std::ranges::stable_sort(sources, {}, &Source::path);
  std::map<std::string, Sources> by_site;
  for (std::unique_ptr<Source>& source : sources) {
    const Site site(source->path());
    by_site[site.folder].push_back(std::move(source));
  }
  Outcome outcome;
  for (auto& [folder, together] : by_site) read_site(together, outcome, trace);
  // At 0, they would stretch the run back to the start of the others' clock.
  for (const ProcessId process : outcome.timeless)
    trace.set_time_shift(process, outcome.some_time.value_or(0));
  const Merged& merged = outcome.merged;
  if (merged.processes == 0) return;
  trace.set_fact(
      fmt::format("import_note.{}", note),
      fmt::format("{} counter passes were merged into {}", merged.passes,
                  merged.processes == 1 ? "one process" : fmt::format("{} processes", merged.processes)));
}

}  // namespace wavelens::importers::amd
