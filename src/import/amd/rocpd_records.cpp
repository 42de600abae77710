#include "import/amd/rocpd_records.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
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
    visit(run, {place, {*start, *end}, cell(kEvent), run.events.get(cell(kEvent))}, row);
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

// rocpd has no memsets, so wavelens exports each as a region, with its size as an argument, on a thread that
// is named after its queue: "GPU 1 stream 7".
void RocpdRecords::add_memset(RocpdRun& run, const Interval& interval, StringId name) {
  if (!std::exchange(has_read_sizes_, true)) {
    tables_.for_each("arg", {"event_id", "name", "value"}, [&](RocpdRun& owner, const Row& row) {
      if (row.text(1) == "bytes") measured_[&owner].sizes.add(told(row, 0), told(row, 2));
    });
  }
  ProcessBuilder& process = run.process(interval.place);
  const std::vector<std::string_view> words =
      split(trace_.track(process.tracks().thread(run.tid(interval.place))).name, ' ');
  const Agent gpu =
      Agent::gpu(words.size() > 1 && words[0] == "GPU" ? whole_number(words[1]).value_or(0) : 0);
  process.add(Copy{trace_.text(name), gpu, gpu, measured_[&run].sizes.get(interval.event_id, kUntold),
                   interval.times, interval.event.correlation, true});
}

void RocpdRecords::read_dispatches() {
  enum : uint8_t { kKernel, kId, kShared, kScratch, kGraph, kGrid, kBlock = kGrid + 3 };
  read_samples();
  read_counter_values(false);
  const auto add = [&](RocpdRun& run, const Interval& interval, const Row& row) {
    const Kernel* kernel = run.kernels.find(row.integer(kKernel));
    run.process(interval.place)
        .add(Dispatch{.kernel = kernel != nullptr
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
                      .counters = take_counters(run, interval)});
  };
  for_each_interval("kernel_dispatch",
                    {"kernel_id", "dispatch_id", "group_segment_size", "private_segment_size",
                     "graph_exec_id", "grid_size_x", "grid_size_y", "grid_size_z", "workgroup_size_x",
                     "workgroup_size_y", "workgroup_size_z"},
                    add);
}

void RocpdRecords::read_rest() {
  for_each_interval("region", {"name_id"}, [&](RocpdRun& run, const Interval& interval, const Row& row) {
    if (trace_.text(interval.event.category) == format::category::kMemset)
      return add_memset(run, interval, run.strings.get(row.integer(0)));
    run.process(interval.place)
        .add(Call{trace_.text(interval.event.category), trace_.text(run.strings.get(row.integer(0))),
                  trace_.text(interval.event.message), run.tid(interval.place), interval.times,
                  interval.event.correlation, take_counters(run, interval)});
  });
  for_each_interval("memory_copy", {"name_id", "src_agent_id", "dst_agent_id", "size"},
                    [&](RocpdRun& run, const Interval& interval, const Row& row) {
                      run.process(interval.place)
                          .add(Copy{trace_.text(run.strings.get(row.integer(0))),
                                    run.agents.get(row.integer(1)), run.agents.get(row.integer(2)),
                                    told(row, 3), interval.times, interval.event.correlation});
                    });
  for_each_interval(
      "memory_allocate", {"type", "level", "address", "size"},
      [&](RocpdRun& run, const Interval& interval, const Row& row) {
        const bool is_scratch = row.text(1) == "SCRATCH";
        const int64_t block = (is_scratch ? interval.place.queue : row.integer(2)).value_or(0);
        run.process(interval.place)
            .add(MemoryChange{row.text(0) == "FREE" || row.text(0) == "RECLAIM", is_scratch,
                              run.agents.get(interval.place.agent), static_cast<uint64_t>(block),
                              told(row, 3), interval.times.start, interval.event.correlation});
      });
  if (has_readings_) read_counter_values(true);
  for (auto& [guid, run] : tables_.runs()) add_marks(run);
}

}  // namespace wavelens::importers::amd
