#include "import/amd/csv_dispatches.hpp"

#include "import/amd/words.hpp"
#include "import/gpu_terms.hpp"

namespace wavelens::importers::amd {
namespace {

using Column = CsvTable::Column;

// This counter sums whichever is before it, and ROCm Compute Profiler names the pass's file after that one.
std::string counter_name(const CsvTable& table, Column column) {
  const std::string pass = prefix_of(table.input().name());
  const bool is_sum =
      table.header().keys[column] == "sqaccumprevhires" && table.header().has({name_key(pass)});
  std::string name = is_sum ? pass + "_ACCUM" : table.header().names[column];
  std::replace(name.begin(), name.end(), ' ', '_');
  return name;
}

}  // namespace

// Each has rocprofv3's key first, then rocprofv2's, then rocprof's. Only a kernel trace has three dimensions.
struct CsvDispatches::Columns {
  const CsvTable& table;
  CsvProcesses::Owner owner{table};
  Column name = table.find({"kernelname"});
  Column id = table.find({"dispatchid", "index"});
  Column agent = table.find({"agentid", "gpuid"});
  Column queue = table.find({"queueid"});
  Column graph = table.find({"graphexecid"});
  Column work_items[3] = {table.find({"gridsizex", "gridsize", "grd"}), table.find({"gridsizey"}),
                          table.find({"gridsizez"})};
  Column block[3] = {table.find({"workgroupsizex", "workgroupsize", "wgr"}), table.find({"workgroupsizey"}),
                     table.find({"workgroupsizez"})};
  Column shared = table.find({"ldsblocksize", "groupsegmentsize", "ldsperworkgroup", "lds"});
  Column scratch = table.find({"scratchsize", "privatesegmentsize", "scratchperworkitem", "scr"});
  Column vector_registers = table.find({"vgprcount", "archvgpr", "vgpr"});
  Column accumulation_registers = table.find({"accumvgprcount", "accumvgpr"});
  Column scalar_registers = table.find({"sgprcount", "sgpr"});
};

CsvDispatches::Counted CsvDispatches::read_row(CsvTable& table, const Columns& columns) {
  Dispatch dispatch{
      .kernel = {trace_.string(kernel_name(table.text(columns.name))), table.number(columns.vector_registers),
                 table.number(columns.accumulation_registers), table.number(columns.scalar_registers)},
      .id = table.number(columns.id),
      .agent = processes_.gpu(table, columns.owner, columns.agent),
      .queue = std::max<int64_t>(table.number(columns.queue), 0),
      .correlation = table.correlation(),
      .shared_bytes = table.number(columns.shared),
      .scratch_bytes = table.number(columns.scratch),
      .is_from_graph = table.number(columns.graph) > 0};
  for (size_t axis = 0; axis < dispatch.block.size(); ++axis) {
    dispatch.work_items[axis] = table.number(columns.work_items[axis]);
    dispatch.block[axis] = table.number(columns.block[axis]);
  }
  table.take_times(dispatch);
  return {&processes_.of_row(table, columns.owner), std::move(dispatch)};
}

CsvDispatches::Key CsvDispatches::key_of(const Counted& row, uint64_t part) const {
  const Dispatch& dispatch = row.dispatch;
  const Times times = dispatch.has_times ? dispatch.times : Times();
  return {row.process, has_dispatch_ids_ ? dispatch.id : static_cast<int64_t>(dispatch.correlation),
          times.start, times.end, part};
}

void CsvDispatches::read_counters(CsvTable& table) {
  const Columns columns{table};
  const Column name = table.find({"countername"});
  const Column value = table.find({"countervalue"});
  Key last;
  uint64_t last_line = 0;
  while (table.next_row(columns.name)) {
    Counted row = read_row(table, columns);
    Key key = key_of(row, last.part);
    // Equal rows add up, as instances of a hardware block, unless the ids start again after a further header.
    if (table.line() > last_line + 1 && key.id < last.id) ++key.part;
    last = key;
    last_line = table.line();
    const auto [place, is_new] = places_.try_emplace(key, counted_.size());
    if (is_new) counted_.push_back(std::move(row));
    if (const std::optional<double> number = table.counter_value(value))
      counted_[place->second].dispatch.counters.add(trace_.string(table.text(name)), *number);
  }
}

// The counters may be from another run than the trace, so any with the id will do if none has the times.
void CsvDispatches::join_counters(Counted& row) {
  const Key key = key_of(row, 0);
  auto place = places_.lower_bound(key);
  if (place == places_.end() || key_of(counted_[place->second], 0) != key)
    place = places_.lower_bound({key.process, key.id, INT64_MIN, INT64_MIN});
  if (place == places_.end() || place->first.process != key.process || place->first.id != key.id) return;
  Counted& counted = counted_[place->second];
  Dispatch& dispatch = row.dispatch;
  if (counted.dispatch.kernel.name != dispatch.kernel.name) return;
  dispatch.counters.complete_from(counted.dispatch.counters);
  if (dispatch.kernel.vector_registers == kUntold) dispatch.kernel = counted.dispatch.kernel;
  counted = {};
  places_.erase(place);
}

void CsvDispatches::read_dispatches(CsvTable& table) {
  const Columns columns{table};
  std::map<StringId, Column> counters;
  for (const Column column : counter_columns(table.header()))
    counters.emplace(trace_.string(counter_name(table, column)), column);
  while (table.next_row(columns.name)) {
    Counted row = read_row(table, columns);
    Dispatch& dispatch = row.dispatch;
    for (const auto& [name, column] : counters) {
      if (const std::optional<double> number = table.counter_value(column))
        dispatch.counters.add(name, *number);
    }
    join_counters(row);
    row.process->add(std::move(dispatch));
  }
}

void CsvDispatches::finish() {
  for (Counted& counted : counted_) {
    if (counted.process != nullptr) counted.process->add(std::move(counted.dispatch));
  }
}

}  // namespace wavelens::importers::amd
