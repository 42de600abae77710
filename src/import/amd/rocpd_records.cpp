#include "import/amd/rocpd_records.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "import/syntax/decimal.hpp"

namespace wavelens::importers::amd {
namespace {

int64_t told(const Row& row, int column) {
  return row.integer(column).value_or(kUntold);
}

// From schema 4 on, times have a table of their own.
std::optional<int64_t> time_in(RocpdRun& run, const Row& row, int column, int id_column) {
  const int64_t* listed = run.timestamps.find(row.integer(id_column));
  return listed != nullptr ? *listed : row.integer(column);
}

void forget_untold(std::string_view untold, Dispatch& dispatch) {
  namespace names = format::span_value;
  constexpr size_t kLongestList = 256;
  if (untold.empty()) return;
  for (const std::string_view name : split(untold.substr(0, kLongestList), ' ')) {
    for (size_t axis = 0; axis < dispatch.block.size(); ++axis) {
      if (name == names::kGrid[axis]) dispatch.work_items[axis] = kUntold;
      if (name == names::kBlock[axis]) dispatch.block[axis] = kUntold;
    }
    if (name == names::kRegisters) dispatch.kernel.vector_registers = kUntold;
    if (name == names::kScalarRegisters) dispatch.kernel.scalar_registers = kUntold;
    if (name == names::kSharedBytes) dispatch.shared_bytes = kUntold;
    if (name == names::kScratchBytes) dispatch.scratch_bytes = kUntold;
  }
}

}  // namespace

void RocpdRecords::for_each_interval(std::string_view table, std::vector<std::string_view> columns,
                                     const Visit& visit) {
  enum : uint8_t { kStart, kStartId, kEnd, kEndId, kEvent, kTrack, kPid, kTid, kAgent, kQueue };
  const auto first = static_cast<int>(columns.size());
  columns.insert(columns.end(), {"start", "start_id", "end", "end_id", "event_id", "track_id", "pid", "tid",
                                 "agent_id", "queue_id"});
  tables_.for_each(table, std::move(columns), [&](RocpdRun& run, const Row& row) {
    const auto cell = [&](int column) { return row.integer(first + column); };
    const std::optional<int64_t> start = time_in(run, row, first + kStart, first + kStartId);
    const std::optional<int64_t> end = time_in(run, row, first + kEnd, first + kEndId);
    if (!start || !end) {
      ++without_times_;
      return;
    }
    const RocpdPlace place = cell(kPid) ? RocpdPlace{cell(kPid), cell(kTid), cell(kAgent), cell(kQueue)}
                                        : run.tracks.get(cell(kTrack));
    visit(run,
          {place, {*start, *end}, cell(kEvent), run.events.get(cell(kEvent)), run.details.get(cell(kEvent))},
          row);
  });
}

Counters RocpdRecords::take_counters(RocpdRun& run, const Interval& interval) {
  if (!interval.event_id) return {};
  auto node = measured_[&run].counters.extract(*interval.event_id);
  return node.empty() ? Counters() : std::move(node.mapped());
}

void RocpdRecords::read_samples() {
  tables_.for_each("sample", {"id", "timestamp", "timestamp_id", "track_id", "event_id"},
                   [&](RocpdRun& run, const Row& row) {
                     const std::optional<int64_t> time = time_in(run, row, 1, 2);
                     without_times_ += static_cast<uint64_t>(!time);
                     if (!time) return;
                     Measured& measured = measured_[&run];
                     measured.samples.add(told(row, 0), {*time, told(row, 3), row.integer(4)});
                     if (row.integer(4)) measured.sample_ids.add(told(row, 4), told(row, 0));
                   });
}

// A value is of a sample if it names one, or shares its event with one. Otherwise it is of a kernel or
// region.
void RocpdRecords::read_counter_values(bool of_samples) {
  tables_.for_each(
      "pmc_event", {"event_id", "sample_id", "pmc_id", "value"}, [&](RocpdRun& run, const Row& row) {
        const std::optional<double> value = row.real(3);
        if (!value) return;
        const RocpdRun::Pmc* known = run.pmcs.find(row.integer(2));
        const RocpdRun::Pmc pmc =
            known != nullptr ? *known : RocpdRun::Pmc{trace_.string(fmt::format("counter_{}", told(row, 2)))};
        Measured& measured = measured_[&run];
        const int64_t* by_event = row.integer(1) ? nullptr : measured.sample_ids.find(row.integer(0));
        if (Sample* sample = measured.samples.find(by_event != nullptr ? *by_event : row.integer(1))) {
          has_readings_ = sample->has_readings = true;
          if (of_samples) add_reading(run, *sample, pmc, *value);
        } else if (!of_samples && row.integer(0)) {
          measured.counters[told(row, 0)].add(pmc.name, *value);
        }
      });
}

void RocpdRecords::add_reading(RocpdRun& run, const Sample& sample, const RocpdRun::Pmc& pmc, double value) {
  const RocpdPlace place = run.tracks.get(sample.track);
  ProcessBuilder& process = run.process(place);
  ProcessTracks& tracks = process.tracks();
  const TrackId track = pmc.agent.is_gpu()   ? tracks.device(pmc.agent)
                        : run.tid(place) > 0 ? tracks.thread(run.tid(place))
                                             : tracks.whole();
  process.add_reading(track, pmc.name, sample.time, value);
}

void RocpdRecords::add_marks(RocpdRun& run) {
  for (const auto& [id, sample] : measured_[&run].samples.rows()) {
    if (sample.has_readings) continue;
    const RocpdPlace place = run.tracks.get(sample.track);
    const RocpdRun::Event event = run.events.get(sample.event_id);
    run.process(place).add(Call{format::category::kMark,
                                trace_.text(place.name),
                                trace_.text(event.message),
                                run.tid(place),
                                {sample.time, sample.time},
                                event.correlation});
  }
}

// An address is no quantity, even in decimal.
void RocpdRecords::read_arguments() {
  enum : uint8_t { kEvent, kType, kName, kValue };
  tables_.for_each("arg", {"event_id", "type", "name", "value"}, [&](RocpdRun& run, const Row& row) {
    const std::optional<int64_t> event = row.integer(kEvent);
    const std::optional<double> number = row.real(kValue);
    if (!event || !number || row.text(kType).find('*') != std::string_view::npos) return;
    const std::optional<int64_t> whole = whole_number(row.text(kValue));
    Arguments& arguments = measured_[&run].arguments[*event];
    if (whole && row.text(kName) == "bytes" && row.text(kType) == "size_t") {
      arguments.bytes = *whole;
      return;
    }
    const StringId name = trace_.string(row.text(kName));
    arguments.values.push_back(whole ? Value{name, *whole} : Value::real(name, *number));
  });
}

Arguments RocpdRecords::take_arguments(RocpdRun& run, const Interval& interval) {
  if (!interval.event_id) return {};
  auto node = measured_[&run].arguments.extract(*interval.event_id);
  return node.empty() ? Arguments() : std::move(node.mapped());
}

// rocpd has no memsets, so wavelens exports each as a region.
void RocpdRecords::add_region(RocpdRun& run, const Interval& interval, StringId name) {
  const RocpdRun::Event& event = interval.event;
  ProcessBuilder& process = run.process(interval.place);
  Arguments arguments = take_arguments(run, interval);
  if (trace_.text(event.category) == format::category::kMemset) {
    const Agent gpu = interval.details.device;
    return process.add(Copy{trace_.text(name), gpu, gpu, arguments.bytes, interval.times, event.correlation,
                            true, std::move(arguments.values)});
  }
  process.add(Call{trace_.text(event.category), trace_.text(name), trace_.text(event.message),
                   run.tid(interval.place), interval.times, event.correlation, take_counters(run, interval),
                   std::move(arguments), static_cast<uint64_t>(interval.details.cause),
                   run.causes.get(static_cast<int64_t>(event.correlation))});
}

void RocpdRecords::read_dispatches() {
  enum : uint8_t { kKernel, kId, kShared, kScratch, kGraph, kGrid, kBlock = kGrid + 3 };
  read_samples();
  read_counter_values(false);
  const auto add = [&](RocpdRun& run, const Interval& interval, const Row& row) {
    const Kernel* kernel = run.kernels.find(row.integer(kKernel));
    Dispatch dispatch{.kernel = kernel != nullptr
                                    ? *kernel
                                    : Kernel{trace_.string(fmt::format("[kernel {}]", told(row, kKernel)))},
                      .id = told(row, kId),
                      .agent = run.agents.get(interval.place.agent),
                      .queue = interval.place.queue.value_or(0),
                      .times = interval.times,
                      .correlation = interval.event.correlation,
                      .work_items = {told(row, kGrid), told(row, kGrid + 1), told(row, kGrid + 2)},
                      .block = {told(row, kBlock), told(row, kBlock + 1), told(row, kBlock + 2)},
                      .shared_bytes = told(row, kShared),
                      .scratch_bytes = told(row, kScratch),
                      .is_from_graph = told(row, kGraph) > 0,
                      .counters = take_counters(run, interval)};
    forget_untold(trace_.text(interval.details.untold), dispatch);
    run.process(interval.place).add(std::move(dispatch));
  };
  for_each_interval("kernel_dispatch",
                    {"kernel_id", "dispatch_id", "group_segment_size", "private_segment_size",
                     "graph_exec_id", "grid_size_x", "grid_size_y", "grid_size_z", "workgroup_size_x",
                     "workgroup_size_y", "workgroup_size_z"},
                    add);
}

void RocpdRecords::read_copies() {
  const auto add = [&](RocpdRun& run, const Interval& interval, const Row& row) {
    const RocpdRun::Details& details = interval.details;
    const StringId direction = details.direction != 0 ? details.direction : run.strings.get(row.integer(0));
    run.process(interval.place)
        .add(Copy{trace_.text(direction), run.agents.get(row.integer(1)), run.agents.get(row.integer(2)),
                  details.untold != 0 ? kUntold : told(row, 3), interval.times, interval.event.correlation,
                  false, take_arguments(run, interval).values});
  };
  for_each_interval("memory_copy", {"name_id", "src_agent_id", "dst_agent_id", "size"}, add);
}

void RocpdRecords::read_allocations() {
  const auto add = [&](RocpdRun& run, const Interval& interval, const Row& row) {
    const bool is_scratch = row.text(1) == "SCRATCH";
    const bool is_size_unknown = interval.details.untold != 0;
    const int64_t block = (is_scratch ? interval.place.queue : row.integer(2)).value_or(0);
    run.process(interval.place)
        .add(MemoryChange{row.text(0) == "FREE" || row.text(0) == "RECLAIM", is_scratch,
                          run.agents.get(interval.place.agent), static_cast<uint64_t>(block),
                          is_size_unknown ? kUntold : told(row, 3), interval.times.start,
                          interval.event.correlation, is_size_unknown});
  };
  for_each_interval("memory_allocate", {"type", "level", "address", "size"}, add);
}

void RocpdRecords::read_rest() {
  read_arguments();
  for_each_interval("region", {"name_id"}, [&](RocpdRun& run, const Interval& interval, const Row& row) {
    add_region(run, interval, run.strings.get(row.integer(0)));
  });
  read_copies();
  read_allocations();
  if (has_readings_) read_counter_values(true);
  for (auto& [guid, run] : tables_.runs()) add_marks(run);
}

}  // namespace wavelens::importers::amd
