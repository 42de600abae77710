#include "import/amd/rocpd_tables.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "import/amd/words.hpp"
#include "import/gpu_terms.hpp"

namespace wavelens::importers::amd {
namespace {

constexpr std::string_view kProcessTable = "rocpd_info_process";
// SLURM_PROCID is last, as one task may start an MPI program of its own.
constexpr std::string_view kRankVariables[] = {
    "environment.OMPI_COMM_WORLD_RANK", "environment.PMIX_RANK",   "environment.PMI_RANK",
    "environment.MV2_COMM_WORLD_RANK",  "environment.PALS_RANKID", "environment.RANK",
    "environment.SLURM_PROCID"};

int64_t id_of(const Row& row) {
  return row.integer(0).value_or(0);
}

}  // namespace

ProcessBuilder& RocpdRun::process(const RocpdPlace& place) {
  const auto known = processes.find(place.process.value_or(0));
  return *(known != processes.end() ? known : processes.begin())->second;
}

std::vector<std::string> RocpdTables::suffixes_in(const SqliteImage& image) {
  std::vector<std::string> suffixes;
  for (const std::string& table : image.tables()) {
    if (table.starts_with(kProcessTable)) suffixes.push_back(table.substr(kProcessTable.size()));
  }
  return suffixes;
}

RocpdTables::RocpdTables(const SqliteImage& image, std::string suffix, Trace& trace,
                         const AddProcess& add_process)
    : image_(image), suffix_(std::move(suffix)), trace_(trace) {
  read_processes(add_process);
  read_agents();
  read_names();
  for_each("track", {"id", "pid", "tid", "agent_id", "queue_id", "name_id"},
           [](RocpdRun& run, const Row& row) {
             run.tracks.add(id_of(row), {row.integer(1), row.integer(2), row.integer(3), row.integer(4),
                                         run.strings.get(row.integer(5))});
           });
  for_each("timestamp", {"id", "value"}, [](RocpdRun& run, const Row& row) {
    if (const std::optional<int64_t> time = row.integer(1)) run.timestamps.add(id_of(row), *time);
  });
  read_events();
}

void RocpdTables::read_events() {
  enum : uint8_t { kStack = 1, kCategory, kMessage, kCause, kUntoldNames, kDirection, kDevice };
  const auto add = [&](RocpdRun& run, const Row& row) {
    run.events.add(id_of(row), {static_cast<uint64_t>(row.integer(kStack).value_or(0)),
                                run.strings.get(row.integer(kCategory)), trace_.string(row.text(kMessage))});
    const std::optional<int64_t> device = row.integer(kDevice);
    const RocpdRun::Details details{row.integer(kCause).value_or(0), trace_.string(row.text(kUntoldNames)),
                                    trace_.string(row.text(kDirection)),
                                    device ? Agent::gpu(*device) : Agent()};
    if (details.cause != 0) run.causes.add(details.cause, true);
    if (details.cause != 0 || details.untold != 0 || details.direction != 0 || device)
      run.details.add(id_of(row), details);
  };
  for_each("event",
           {"id", "stack_id", "category_id", "extdata.message", "extdata.caused_by", "extdata.untold",
            "extdata.direction", "extdata.device"},
           add);
}

// Each run is known by its processes. Rows of any other GUID are taken as the first run's.
RocpdRun& RocpdTables::run_with(std::string_view guid) {
  if (are_runs_known_ && runs_.size() == 1) return runs_.begin()->second;
  if (const auto known = runs_.find(guid); known != runs_.end()) return known->second;
  return are_runs_known_ ? runs_.begin()->second : runs_[std::string(guid)];
}

void RocpdTables::for_each(std::string_view table, std::vector<std::string_view> columns,
                           const Visit& visit) {
  const auto guid = static_cast<int>(columns.size());
  columns.emplace_back("guid");
  try {
    for (Row row = image_.select(fmt::format("rocpd_{}{}", table, suffix_), columns); row.next();)
      visit(run_with(row.text(guid)), row);
  } catch (const Damage& damage) {
    if (!damage_) damage_ = damage;
  }
}

void RocpdTables::read_processes(const AddProcess& add_process) {
  std::vector<std::string_view> columns = {"id", "pid", "ppid", "command", "nid"};
  const auto first_rank = static_cast<int>(columns.size());
  columns.insert(columns.end(), std::begin(kRankVariables), std::end(kRankVariables));
  std::vector<std::tuple<RocpdRun*, ProcessBuilder*, std::optional<int64_t>>> nodes;
  for_each("info_process", columns, [&](RocpdRun& run, const Row& row) {
    const std::string_view command = row.text(3).substr(0, Trace::kLongestText);
    format::Process process{.pid = task_id(row.integer(1).value_or(0)),
                            .parent_pid = task_id(row.integer(2).value_or(0)),
                            .name = std::string(base_name(command.substr(0, command.find(' ')))),
                            .command = std::string(command)};
    for (int column = first_rank; column < std::ssize(columns) && process.rank < 0; ++column)
      process.rank =
          static_cast<int32_t>(std::clamp<int64_t>(row.integer(column).value_or(-1), -1, INT32_MAX));
    ProcessBuilder& builder = add_process(std::move(process));
    run.processes[id_of(row)] = &builder;
    nodes.emplace_back(&run, &builder, row.integer(4));
  });
  if (runs_.empty()) runs_[""].processes[0] = &add_process({});
  are_runs_known_ = true;
  for_each("info_node", {"id", "hostname"},
           [&](RocpdRun& run, const Row& row) { run.hosts.add(id_of(row), trace_.string(row.text(1))); });
  for (const auto& [run, builder, node] : nodes) builder->process().host = trace_.text(run->hosts.get(node));
}

void RocpdTables::read_agents() {
  for_each("info_agent", {"id", "type", "type_index", "product_name", "name", "pid"},
           [](RocpdRun& run, const Row& row) {
             const Agent agent =
                 row.text(1) == "GPU" ? Agent::gpu(row.integer(2).value_or(id_of(row))) : Agent();
             run.agents.add(id_of(row), agent);
             run.process({row.integer(5)}).tracks().describe(agent, row.text(row.text(3).empty() ? 4 : 3));
           });
}

void RocpdTables::read_names() {
  for_each("string", {"id", "string"},
           [&](RocpdRun& run, const Row& row) { run.strings.add(id_of(row), trace_.string(row.text(1))); });
  for_each("info_thread", {"id", "tid", "pid", "name"}, [&](RocpdRun& run, const Row& row) {
    const int64_t tid = row.integer(1).value_or(kUntold);
    run.threads.add(id_of(row), tid);
    if (!row.text(3).empty())
      trace_.track(run.process({row.integer(2)}).tracks().thread(tid)).name =
          row.text(3).substr(0, Trace::kLongestText);
  });
  for_each("info_kernel_symbol",
           {"id", "display_name", "kernel_name", "arch_vgpr_count", "accum_vgpr_count", "sgpr_count"},
           [&](RocpdRun& run, const Row& row) {
             run.kernels.add(id_of(row), {trace_.string(kernel_name(row.text(row.text(1).empty() ? 2 : 1))),
                                          row.integer(3).value_or(kUntold), row.integer(4).value_or(kUntold),
                                          row.integer(5).value_or(kUntold)});
           });
  for_each("info_pmc", {"id", "name", "agent_id"}, [&](RocpdRun& run, const Row& row) {
    run.pmcs.add(id_of(row), {trace_.string(row.text(1)), run.agents.get(row.integer(2))});
  });
}

}  // namespace wavelens::importers::amd
