#include "import/amd/csv_processes.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "import/amd/words.hpp"
#include "import/syntax/decimal.hpp"

namespace wavelens::importers::amd {
namespace {

// Each process gets a copy of both.
constexpr size_t kLongestDescription = 4096;
constexpr size_t kMostAgents = 1024;

std::optional<int64_t> number_of_agent(const CsvTable& table, CsvTable::Column column) {
  if (const std::optional<int64_t> number = table.integer(column)) return number;
  const std::string_view cell = table.text(column);
  return scaled_integer(cell.substr(cell.find_last_not_of("0123456789") + 1));
}

}  // namespace

void CsvProcesses::read_system(CsvTable& table) {
  if (!table.next_row()) return;
  common_.host = table.text(table.find({"hostname"})).substr(0, kLongestDescription);
  common_.command = table.text(table.find({"command"})).substr(0, kLongestDescription);
  common_.name = base_name(split(common_.command, ' ').front());
  model_ = table.text(table.find({"gpumodel"}));
  counted_gpus_.describe_all(table.text(table.find({"gpuarch"})),
                             table.number(table.find({"maxwavespercu"})));
}

// They were measured, in billions a second.
void CsvProcesses::read_peaks(CsvTable& table) {
  constexpr std::pair<std::string_view, std::string_view> kFlops[] = {
      {"fp16flops", "fp16"},          {"fp32flops", "fp32"},           {"fp64flops", "fp64"},
      {"mfmaf8flops", "matrix_fp8"},  {"mfmaf16flops", "matrix_fp16"}, {"mfmaf32flops", "matrix_fp32"},
      {"mfmaf64flops", "matrix_fp64"}};
  for (size_t row = 0; row < kMostAgents && table.next_row(); ++row) {
    format::CounterValues peaks;
    const auto take = [&](std::string_view key, const std::string& name) {
      if (const double peak = table.counter_value(table.find({key})).value_or(0); peak > 0)
        peaks[name] = peak * 1e9;
    };
    take("hbmbw", std::string(format::kernel_value::kPeakBandwidth));
    for (const auto& [key, arithmetic] : kFlops)
      take(key, std::string(format::kernel_value::kPeakFlopsPrefix).append(arithmetic));
    counted_gpus_.set_peaks(Agent::gpu(table.number(table.find({"device"}))), std::move(peaks));
  }
}

void CsvProcesses::read_agents(CsvTable& table) {
  const Owner owner(table);
  const auto node = table.find({"logicalnodeid", "nodeid"});
  const auto type = table.find({"agenttype"});
  const auto product = table.find({"productname"});
  const auto target = table.find({"name"});
  const auto waves = table.find({"maxwavespercu"});
  while (table.next_row()) {
    const std::string_view model = table.text(table.text(product).empty() ? target : product);
    Machine& machine = by_guid_[std::string(table.text(owner.guid))];
    if (machine.agents.size() == kMostAgents)
      throw Damage(fmt::format("lists more than {} agents", kMostAgents), "Open the files without it.");
    machine.agents[table.number(node)] = {name_key(table.text(type)) == "gpu" ? Agent::gpu(0) : Agent(),
                                          std::string(model), std::string(table.text(target)),
                                          table.number(waves)};
    // A spreadsheet may have sorted the rows.
    int64_t count = 0;
    for (auto& [number, described] : machine.agents) {
      if (described.agent.is_gpu()) described.agent = Agent::gpu(count++);
    }
  }
}

ProcessBuilder& CsvProcesses::of_row(CsvTable& table, const Owner& owner) {
  auto known = by_guid_.find(table.text(owner.guid));
  if (known == by_guid_.end()) known = by_guid_.emplace(table.text(owner.guid), Machine()).first;
  Machine& machine = known->second;
  const auto add = [&] {
    ProcessBuilder& process = add_(common_);
    process.counted_gpus() = counted_gpus_;
    for (const auto& [number, described] : machine.agents) {
      process.tracks().describe(described.agent, described.model);
      process.counted_gpus().describe(described.agent, described.target, described.waves_per_unit);
    }
    process.tracks().describe_all(model_);
    return &process;
  };
  if (machine.first == nullptr) machine.first = add();
  const uint32_t pid = task_id(table.number(owner.pid));
  if (pid == 0) return *machine.first;
  ProcessBuilder*& process = machine.processes[pid];
  if (process == nullptr) process = std::exchange(machine.has_pid, true) ? add() : machine.first;
  process->process().pid = pid;
  return *process;
}

// The kernel driver numbers the CPUs first.
Agent CsvProcesses::agent(const CsvTable& table, const Owner& owner, CsvTable::Column column) const {
  const std::optional<int64_t> number = number_of_agent(table, column);
  const std::string type = lower_case(table.text(column).substr(0, 3));
  if (!number || type == "cpu") return {};
  if (type == "gpu") return Agent::gpu(*number);
  if (const auto machine = by_guid_.find(table.text(owner.guid)); machine != by_guid_.end()) {
    const std::map<int64_t, Described>& agents = machine->second.agents;
    if (const auto known = agents.find(*number); known != agents.end()) return known->second.agent;
  }
  return *number == 0 ? Agent() : Agent::gpu(*number);
}

Agent CsvProcesses::gpu(const CsvTable& table, const Owner& owner, CsvTable::Column column) const {
  const Agent found = agent(table, owner, column);
  return found.is_gpu() ? found : Agent::gpu(number_of_agent(table, column).value_or(0));
}

}  // namespace wavelens::importers::amd
