#include "model/run_archive.hpp"

#include "binary/content_hash.hpp"
#include "model/code.hpp"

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

void transfer_row(auto& archive, format::TracedFunction& function) {
  auto& [module, name, address, size, skip_reason] = function;
  archive(module, name, address, size, skip_reason);
}

void transfer_row(auto& archive, SegmentInfo& info) {
  auto& [read, stream, first_span, place, samples, spans, span_values, counters, gpu_work, ends, times,
         links_out, links_in, shift, tracks, metrics, strings, stacks, read_stacks, read_matches] = info;
  archive(stream, first_span, place.file, place.offset, samples, spans, span_values, counters, gpu_work, ends,
          times, links_out, links_in, shift, tracks, metrics, strings);
}

void transfer_row(auto& archive, StreamDigest& stream) {
  auto& [facts, process, times, is_recorders, is_unfinished, shift] = stream;
  archive(facts, process, times, is_recorders, is_unfinished, shift);
}

void transfer_row(auto& archive, format::Module& module) {
  auto& [id, kind, path] = module;
  archive(id, kind, path);
}

// A module's hits, in a form that can be stored.
struct HitRows {
  struct Count {
    uint64_t address;
    uint64_t count;
  };

  format::Module module;
  std::vector<Count> addresses;
  std::vector<Count> calls;
};

void transfer_row(auto& archive, HitRows& rows) {
  transfer_row(archive, rows.module);
  archive(rows.addresses, rows.calls);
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

// All but the strings, the code and the segments.
void transfer_tables(auto& archive, auto& run) {
  auto& [strings, paths, stacks, gpu_frames, processes, hosts, tracks, metrics, instructions, code, segments,
         span_categories, kernel_value_names, traced_functions, call_count, last_event_ns, losses, facts,
         sources, is_unfinished] = run;
  auto& [functions, frames, nodes] = paths;
  archive(functions, frames, nodes, stacks, gpu_frames, span_categories, kernel_value_names, call_count,
          last_event_ns, facts, sources, is_unfinished);
  transfer_rows(archive, processes);
  transfer_rows(archive, hosts);
  transfer_rows(archive, tracks);
  transfer_rows(archive, metrics);
  transfer_rows(archive, instructions);
  transfer_rows(archive, traced_functions);
  transfer_rows(archive, losses);
}

void transfer_addresses(auto& archive, auto& addresses) {
  archive(addresses.strings, addresses.locations, addresses.nodes);
  transfer_rows(archive, addresses.modules);
}

// The names stay in the recording.
void transfer_code(auto& archive, auto& code) {
  auto& [addresses, stacks, names, costs] = code;
  transfer_addresses(archive, addresses);
  archive(stacks, costs);
}

void transfer_digest(auto& archive, auto& digest) {
  auto& [run, addresses, segments, streams, gpu_names, sites, hits, batch_count, open_error] = digest;
  transfer_tables(archive, run);
  transfer_addresses(archive, addresses);
  archive(gpu_names, sites, batch_count, open_error);
  transfer_rows(archive, streams);
  transfer_rows(archive, segments);
  for (auto& info : segments) archive(info.stacks);
}

void pack_strings(const StringPool& strings, Packer& packer) {
  packer(strings.size());
  for (StringId id = 0; id < strings.size(); ++id) packer(strings[id]);
}

void unpack_strings(Unpacker& unpacker, StringPool& strings) {
  for (auto count = unpacker.next<size_t>(); count > 0; --count)
    strings.intern(unpacker.next<std::string_view>());
}

}  // namespace

std::string pack_digest(const Digest& digest) {
  Packer packer;
  pack_strings(digest.run.strings, packer);
  transfer_digest(packer, digest);
  std::vector<HitRows> modules;
  for (const auto& [id, hits] : digest.hits) {
    HitRows& rows = modules.emplace_back(HitRows{hits.module});
    for (const auto& [address, count] : hits.addresses) rows.addresses.push_back({address, count});
    for (const auto& [address, count] : hits.calls) rows.calls.push_back({address, count});
  }
  transfer_rows(packer, modules);
  return std::move(packer.bytes);
}

Digest unpack_digest(std::string_view bytes) {
  Unpacker unpacker(bytes);
  Digest digest;
  unpack_strings(unpacker, digest.run.strings);
  transfer_digest(unpacker, digest);
  std::vector<HitRows> modules;
  transfer_rows(unpacker, modules);
  for (const HitRows& rows : modules) {
    record::ModuleHits& hits = digest.hits[rows.module.id];
    hits.module = rows.module;
    // The rows are in the order of their hashes, which would crowd a table that is still small.
    hits.addresses.reserve(rows.addresses.size());
    hits.calls.reserve(rows.calls.size());
    for (const auto& [address, count] : rows.addresses) hits.addresses[address] = count;
    for (const auto& [address, count] : rows.calls) hits.calls[address] = count;
  }
  return digest;
}

void pack_run(const Run& run, Packer& packer, const std::function<uint64_t(std::string_view)>& shelve) {
  pack_strings(run.strings, packer);
  transfer_tables(packer, run);
  transfer_code(packer, *run.code);
  transfer_rows(packer, run.segments.infos());
  const auto put_on_shelf = [&](const auto& rows) {
    Packer apart;
    apart(rows);
    packer(Shelf{shelve(apart.bytes), apart.bytes.size(), binary::content_hash(apart.bytes)});
  };
  for (const SegmentInfo& info : run.segments.infos()) {
    put_on_shelf(info.stacks);
    if (info.end_count != 0) put_on_shelf(info.read_matches());
  }
  packer(run.segments.origin_unix_ns());
}

Run unpack_run(Unpacker& unpacker, const RunSources& sources) {
  Run run;
  unpack_strings(unpacker, run.strings);
  transfer_tables(unpacker, run);
  const auto code = std::make_shared<Code>();
  transfer_code(unpacker, *code);
  code->names = sources.read_names(code->addresses);
  run.code = code;
  std::vector<SegmentInfo> infos;
  transfer_rows(unpacker, infos);
  const auto shared = std::make_shared<RunSources>(sources);
  for (SegmentInfo& info : infos) {
    info.read = [shared, place = info.place] { return shared->read_batch(place); };
    info.read_stacks = [shared, shelf = unpacker.next<Shelf>()] {
      return Unpacker(shared->read_shelf(shelf)).next<std::vector<StackId>>();
    };
    if (info.end_count == 0) continue;
    info.read_matches = [shared, shelf = unpacker.next<Shelf>()] {
      return Unpacker(shared->read_shelf(shelf)).next<std::vector<Match>>();
    };
  }
  run.segments = SegmentStore(std::move(infos), unpacker.next<int64_t>());
  return run;
}

}  // namespace wavelens::model
