// The CSV files of rocprofv3, rocpd, rocprofv2, rocprof and ROCm Compute Profiler.
#include <set>

#include "base/text.hpp"
#include "import/amd/csv_dispatches.hpp"
#include "import/amd/csv_events.hpp"
#include "import/amd/csv_stats.hpp"
#include "import/amd/source.hpp"
#include "import/amd/words.hpp"
#include "import/readers.hpp"
#include "import/syntax/decimal.hpp"

namespace wavelens::importers {
namespace amd {
namespace {

struct File {
  const Input* input = nullptr;
  CsvKind kind = CsvKind::kDispatches;
  bool has_counters = false;
  bool has_dispatch_ids = false;
};

using Files = std::vector<File>;

bool has_kind(const Files& files, CsvKind first, CsvKind last) {
  return std::any_of(files.begin(), files.end(),
                     [&](const File& file) { return file.kind >= first && file.kind <= last; });
}

bool has_events(const Files& files) {
  return has_kind(files, CsvKind::kCounters, CsvKind::kPcSamples);
}

class CsvSource final : public Source {
 public:
  CsvSource(Trace& trace, Files files, format::Process common)
      : Source(trace, *files.front().input),
        files_(std::move(files)),
        processes_(std::move(common), [this](format::Process process) -> ProcessBuilder& {
          ProcessBuilder& builder = add_process(std::move(process));
          if (has_kind(files_, CsvKind::kPcSamples, CsvKind::kPcSamples)) builder.expect_pc_samples();
          return builder;
        }) {}

  bool has_counters() const override {
    return std::any_of(files_.begin(), files_.end(), [](const File& file) { return file.has_counters; });
  }

  void read_dispatches() override {
    read(CsvKind::kSystem, [&](CsvTable& table) { processes_.read_system(table); });
    read(CsvKind::kPeaks, [&](CsvTable& table) { processes_.read_peaks(table); });
    read(CsvKind::kAgents, [&](CsvTable& table) { processes_.read_agents(table); });
    const bool has_ids = std::all_of(files_.begin(), files_.end(), [](const File& file) {
      return file.has_dispatch_ids || (file.kind != CsvKind::kCounters && file.kind != CsvKind::kDispatches);
    });
    CsvDispatches dispatches(processes_, trace(), has_ids);
    read(CsvKind::kCounters, [&](CsvTable& table) { dispatches.read_counters(table); });
    read(CsvKind::kDispatches, [&](CsvTable& table) { dispatches.read_dispatches(table); });
    dispatches.finish();
  }

  void read_rest() override {
    read(CsvKind::kCalls, [&](CsvTable& table) { read_calls(table, processes_); });
    read(CsvKind::kCopies, [&](CsvTable& table) { read_copies(table, processes_); });
    read(CsvKind::kMemory, [&](CsvTable& table) { read_memory(table, processes_); });
    read(CsvKind::kPcSamples, [&](CsvTable& table) { read_pc_samples(table, processes_); });
    read(CsvKind::kStats, [&](CsvTable& table) { read_stats(table, processes_, trace()); });
  }

 private:
  void read(CsvKind kind, const std::function<void(CsvTable&)>& read_table) {
    for (const File& file : files_) {
      if (file.kind == kind) CsvTable::open(*file.input, trace(), read_table);
    }
  }

  Files files_;
  CsvProcesses processes_;
};

std::optional<File> look_at(const Input& input, Trace& trace) {
  std::optional<File> file;
  CsvTable::open(input, trace, [&](const CsvTable& table) {
    const CsvKind kind = *kind_of(table.header());
    const bool has_counters = kind == CsvKind::kCounters ||
                              (kind == CsvKind::kDispatches && !counter_columns(table.header()).empty());
    file = {&input, kind, has_counters, table.header().has({"dispatchid", "index"})};
  });
  return file;
}

// By any of the files.
struct Traced {
  bool anything = false;
  bool calls = false;
};

// Totals would count a trace's time again, and as a metric they would hide that of any other process's trace.
void drop_needless_stats(Files& files, const Traced& traced, Trace& trace) {
  const auto is_stats = [](const File& file) { return file.kind == CsvKind::kStats; };
  const auto is_sum = [&](const File& file) { return is_stats(file) && is_domain_stats(file.input->name()); };
  if (std::count_if(files.begin(), files.end(), is_stats) > std::count_if(files.begin(), files.end(), is_sum))
    std::erase_if(files, is_sum);
  const auto is_traced = [&](const File& file) {
    return is_stats(file) && (is_call_stats(file.input->name()) ? traced.calls : traced.anything);
  };
  if (const size_t count = std::erase_if(files, is_traced); count != 0 && !has_events(files)) {
    trace.add_loss("a file of totals has no trace of its own, and was left out as others have",
                   "Open the *_stats.csv files alone.", count);
  }
}

// Unless it is told otherwise, rocprofv3 writes HOST/PID_*.csv. A lone folder may have been renamed.
format::Process process_named(const std::string& folder, const std::string& prefix, bool has_many_folders) {
  const bool is_pid = prefix.find_first_not_of("0123456789") == std::string::npos;
  const uint32_t pid = is_pid ? task_id(scaled_integer(prefix).value_or(0)) : 0;
  return {
      .host = std::string(pid != 0 && has_many_folders ? base_name(folder) : ""), .pid = pid, .name = prefix};
}

void read(std::span<const Input> inputs, Trace& trace) {
  std::map<std::pair<std::string, std::string>, Files> by_prefix;
  std::map<std::string, std::map<CsvKind, File>> systems;  // by folder
  std::set<std::string> folder_names;
  Traced traced;
  for (const Input& input : inputs) {
    const std::optional<File> file = look_at(input, trace);
    if (!file) continue;
    const std::string folder(directory_name(full_path(input.path)));
    folder_names.emplace(base_name(folder));
    traced.anything |= has_events({*file});
    traced.calls |= file->kind == CsvKind::kCalls;
    if (file->kind == CsvKind::kSystem || file->kind == CsvKind::kPeaks) {
      systems[folder][file->kind] = *file;
    } else {
      by_prefix[{folder, prefix_of(input.name())}].push_back(*file);
    }
  }
  Sources sources;
  for (auto& [key, files] : by_prefix) {
    const auto& [folder, prefix] = key;
    std::ranges::sort(files, {}, [](const File& file) { return file.input->name(); });
    drop_needless_stats(files, traced, trace);
    if (files.empty()) continue;
    for (const auto& [kind, file] : systems[folder]) files.push_back(file);
    sources.push_back(std::make_unique<CsvSource>(trace, std::move(files),
                                                  process_named(folder, prefix, folder_names.size() > 1)));
  }
  read_sources(std::move(sources), "passes", trace);
}

// JSON has commas and names too.
bool recognises(const Input& input) {
  return !input.head.starts_with('{') && CsvHeader::in_head(input.head, is_known_header).has_value();
}

}  // namespace
}  // namespace amd

const Reader kRocprofCsv{"rocprof_csv", "rocprof CSV", amd::recognises, amd::read};

}  // namespace wavelens::importers
