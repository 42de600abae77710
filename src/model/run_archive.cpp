#include "model/run_archive.hpp"

#include "binary/content_hash.hpp"

namespace wavelens::model {
namespace {

// Each names all members in a binding, so that one that is added cannot be forgotten here.

void transfer_row(auto& archive, format::Process& process) {
  auto& [host, pid_namespace, pid, start_time, exec_count, parent_pid, name, command, rank, rank_count, job] =
      process;
  archive(host, pid_namespace, pid, start_time, exec_count, parent_pid, name, command, rank, rank_count, job);
}

void transfer_row(auto& archive, format::Loss& loss) {
  auto& [source, reason, remedy, count, cpu_ns] = loss;
  archive(source, reason, remedy, count, cpu_ns);
}

void transfer_row(auto& archive, Track& track) {
  auto& [kind, parent, process, name, tid, device] = track;
  archive(kind, parent, process, name, tid, device);
}

void transfer_row(auto& archive, Metric& metric) {
  auto& [name, unit, aggregation, totals, largest, lacks_times] = metric;
  archive(name, unit, aggregation, totals, largest, lacks_times);
}

void transfer_row(auto& archive, format::Instruction& instruction) {
  auto& [module, function, address, text, file, line, stack, metric, value] = instruction;
  archive(module, function, address, text, file, line, stack, metric, value);
}

void transfer_row(auto& archive, SegmentInfo& info) {
  auto& [read, stream, first_span, place, samples, spans, span_values, counters, gpu_work, times, links_out,
         links_in, tracks, metrics, strings, stacks, read_stacks] = info;
  archive(stream, first_span, place.file, place.offset, samples, spans, span_values, counters, gpu_work,
          times, links_out, links_in, tracks, metrics, strings);
}

template <class Row>
void transfer_rows(Packer& packer, const std::vector<Row>& rows) {
  packer(rows.size());
  for (const Row& row : rows) transfer_row(packer, const_cast<Row&>(row));
}

template <class Row>
void transfer_rows(Unpacker& unpacker, std::vector<Row>& rows) {
  for (auto count = unpacker.next<size_t>(); count > 0; --count) transfer_row(unpacker, rows.emplace_back());
}

// All but the strings and the segments.
void transfer_tables(auto& archive, auto& run) {
  auto& [strings, paths, stacks, gpu_frames, processes, hosts, tracks, metrics, instructions, segments,
         span_categories, kernel_value_names, last_event_ns, losses, facts, sources, is_unfinished] = run;
  auto& [functions, frames, nodes] = paths;
  archive(functions, frames, nodes, stacks, gpu_frames, span_categories, kernel_value_names, last_event_ns,
          facts, sources, is_unfinished);
  transfer_rows(archive, processes);
  transfer_rows(archive, hosts);
  transfer_rows(archive, tracks);
  transfer_rows(archive, metrics);
  transfer_rows(archive, instructions);
  transfer_rows(archive, losses);
}

}  // namespace

void pack_run(const Run& run, Packer& packer, const std::function<uint64_t(std::string_view)>& shelve) {
  packer(run.strings.size());
  for (StringId id = 0; id < run.strings.size(); ++id) packer(run.strings[id]);
  transfer_tables(packer, run);
  transfer_rows(packer, run.segments.infos());
  for (const SegmentInfo& info : run.segments.infos()) {
    Packer stacks;
    stacks(info.stacks);
    packer(Shelf{shelve(stacks.bytes), stacks.bytes.size(), binary::content_hash(stacks.bytes)});
  }
  packer(run.segments.origin_unix_ns());
}

Run unpack_run(Unpacker& unpacker, const RunSources& sources) {
  Run run;
  for (auto count = unpacker.next<size_t>(); count > 0; --count)
    run.strings.intern(unpacker.next<std::string_view>());
  transfer_tables(unpacker, run);
  std::vector<SegmentInfo> infos;
  transfer_rows(unpacker, infos);
  const auto shared = std::make_shared<RunSources>(sources);
  for (SegmentInfo& info : infos) {
    info.read = [shared, place = info.place] { return shared->read_batch(place); };
    info.read_stacks = [shared, shelf = unpacker.next<Shelf>()] {
      return Unpacker(shared->read_shelf(shelf)).next<std::vector<StackId>>();
    };
  }
  run.segments = SegmentStore(std::move(infos), unpacker.next<int64_t>());
  return run;
}

}  // namespace wavelens::model
