#pragma once

#include <functional>
#include <map>

#include "import/amd/csv_table.hpp"
#include "import/amd/process_builder.hpp"

namespace wavelens::importers::amd {

// The processes and agents that the rows of one set of CSV files refer to.
class CsvProcesses {
 public:
  using Add = std::function<ProcessBuilder&(format::Process)>;

  struct Owner {
    explicit Owner(const CsvTable& table)
        : guid(table.find({"guid"})), pid(table.find({"processid", "pid"})) {}

    CsvTable::Column guid;
    CsvTable::Column pid;
  };

  // Each process starts as a copy of `common`.
  CsvProcesses(format::Process common, Add add) : common_(std::move(common)), add_(std::move(add)) {}

  // Before any process is asked for.
  void read_system(CsvTable& table);
  void read_peaks(CsvTable& table);
  void read_agents(CsvTable& table);

  // Most tables name no process. Their rows are of the first one with their GUID.
  ProcessBuilder& of_row(CsvTable& table, const Owner& owner);

  // "Agent 2", "2" or "GPU 0". Without a table of agents, a GPU has the number of its agent.
  Agent agent(const CsvTable& table, const Owner& owner, CsvTable::Column column) const;
  // Likewise, of one that is known to be a GPU.
  Agent gpu(const CsvTable& table, const Owner& owner, CsvTable::Column column) const;

 private:
  struct Described {
    Agent agent;
    std::string model;
    std::string target;
    int64_t waves_per_unit = kUntold;
  };
  struct Machine {
    std::map<int64_t, Described> agents;  // by the number that rows use
    std::map<uint32_t, ProcessBuilder*> processes;
    ProcessBuilder* first = nullptr;
    bool has_pid = false;
  };

  format::Process common_;
  Add add_;
  std::string model_;
  CountedGpus counted_gpus_;
  std::map<std::string, Machine, std::less<>> by_guid_;
};

}  // namespace wavelens::importers::amd
