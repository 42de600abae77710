#include "import/amd/source.hpp"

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

// ROCm Compute Profiler keeps one program in a folder, and writes these names.
bool marks_one_program(const std::unique_ptr<Source>& source) {
  const std::string name = lower_case(base_name(source->path()));
  return !Site(source->path()).pass_folder.empty() || name.starts_with("pmc_perf") ||
         name.starts_with("timestamps.");
}

void finish(std::unique_ptr<Source> source) {
  std::deque<ProcessBuilder>& processes = source->processes();
  for (ProcessBuilder& process : processes) process.release_held();
  const auto is_dropped = [](const ProcessBuilder& process) { return process.is_dropped(); };
  if (processes.empty() || !std::all_of(processes.begin(), processes.end(), is_dropped)) source->read_rest();
  for (ProcessBuilder& process : processes) process.finish();
}

void read_site(Sources& sources, Trace& trace) {
  const bool is_one_program = std::any_of(sources.begin(), sources.end(), marks_one_program);
  const bool has_counters =
      std::any_of(sources.begin(), sources.end(), [](const auto& source) { return source->has_counters(); });
  if (sources.size() == 1 || !(is_one_program || has_counters)) {
    for (std::unique_ptr<Source>& source : sources) {
      source->read_dispatches();
      finish(std::move(source));
    }
    return;
  }
  std::vector<Pass> passes;
  for (const std::unique_ptr<Source>& source : sources) {
    source->expect_other_passes();
    source->read_dispatches();
    for (ProcessBuilder& process : source->processes())
      passes.push_back({&process, Site(source->path()).pass_folder});
  }
  merge_passes(passes, is_one_program, trace);
  for (std::unique_ptr<Source>& source : sources) finish(std::move(source));
}

}  // namespace

ProcessBuilder& Source::add_process(format::Process process) {
  if (process.rank < 0) process.rank = rank_in_path(path_);
  if (process.name.empty()) process.name = base_name(path_);
  return processes_.emplace_back(trace_, std::move(process), may_be_pass_);
}

void read_sources(Sources sources, Trace& trace) {
  std::map<std::string, Sources> by_site;
  for (std::unique_ptr<Source>& source : sources) {
    const Site site(source->path());
    by_site[site.folder].push_back(std::move(source));
  }
  for (auto& [folder, together] : by_site) read_site(together, trace);
}

}  // namespace wavelens::importers::amd
