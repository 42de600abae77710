#include "import/amd/csv_events.hpp"

#include "import/amd/words.hpp"

namespace wavelens::importers::amd {

void read_calls(CsvTable& table, CsvProcesses& processes) {
  const CsvProcesses::Owner owner(table);
  const auto domain = table.find({"domain"});
  const auto function = table.find({"function"});
  const auto thread = table.find({"threadid", "tid"});
  while (table.next_row(domain)) {
    const std::optional<Times> times = table.times();
    if (!times) continue;
    processes.of_row(table, owner)
        .add(Call{
            table.text(domain), table.text(function), {}, table.number(thread), *times, table.correlation()});
  }
}

void read_copies(CsvTable& table, CsvProcesses& processes) {
  const CsvProcesses::Owner owner(table);
  const auto direction = table.find({"direction"});
  const auto source = table.find({"sourceagentid"});
  const auto target = table.find({"destinationagentid"});
  const auto bytes = table.find({"bytes", "size"});
  while (table.next_row(direction)) {
    const std::optional<Times> times = table.times();
    if (!times) continue;
    processes.of_row(table, owner)
        .add(Copy{table.text(direction), processes.agent(table, owner, source),
                  processes.agent(table, owner, target), table.number(bytes), *times, table.correlation()});
  }
}

void read_memory(CsvTable& table, CsvProcesses& processes) {
  const CsvProcesses::Owner owner(table);
  const auto operation = table.find({"operation"});
  const auto agent = table.find({"agentid"});
  const auto address = table.find({"address"});
  const auto queue = table.find({"queueid"});
  const auto bytes = table.find({"allocationsize"});
  while (table.next_row(operation)) {
    const std::optional<Times> times = table.times();
    if (!times) continue;
    const std::string words = name_key(table.text(operation));
    const bool is_scratch = has_any(words, {"scratch"});
    processes.of_row(table, owner)
        .add(MemoryChange{has_any(words, {"free", "reclaim"}), is_scratch,
                          processes.agent(table, owner, agent),
                          address_in(table.text(is_scratch ? queue : address)), table.number(bytes),
                          times->start, table.correlation()});
  }
}

void read_pc_samples(CsvTable& table, CsvProcesses& processes) {
  const CsvProcesses::Owner owner(table);
  const auto timestamp = table.find({"sampletimestamp"});
  const auto dispatch = table.find({"dispatchid"});
  const auto instruction = table.find({"instruction"});
  const auto source = table.find({"instructioncomment"});
  const auto issued = table.find({"waveissuedinstruction"});
  const auto reason = table.find({"stallreason"});
  while (table.next_row()) {
    const std::optional<int64_t> time = table.time(timestamp);
    if (!time) continue;
    processes.of_row(table, owner)
        .add(PcSample{.time = *time,
                      .dispatch = table.number(dispatch),
                      .instruction = table.text(instruction),
                      .source = table.text(source),
                      .was_issued = table.number(issued),
                      .stall_reason = table.text(reason)});
  }
}

}  // namespace wavelens::importers::amd
