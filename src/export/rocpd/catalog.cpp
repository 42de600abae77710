#include "export/rocpd/catalog.hpp"

#include <fmt/core.h>

#include "analysis/counter_rules.hpp"
#include "analysis/render/data_formats.hpp"

namespace wavelens::exporters::rocpd {
namespace {

using model::TrackId;

constexpr int64_t kZero = 0;

// `add` inserts the row, and returns its id.
int64_t id_in(auto& table, const std::tuple<int64_t, int64_t, int64_t, int64_t>& key, const auto& add) {
  const auto known = table.ids.find(key);
  if (known != table.ids.end()) return known->second;
  const int64_t id = add(table.inserter);
  return table.ids[key] = id;
}

}  // namespace

Catalog::Catalog(Excerpt& excerpt, const Schema& schema)
    : excerpt_(excerpt),
      run_(excerpt.run()),
      numbers_(excerpt),
      strings_(schema.inserter("string", "id, string")),
      streams_(schema.inserter("info_stream", "id, nid, pid, name")),
      nodes_{schema.inserter(
          "info_node",
          "hash, machine_id, system_name, hostname, release, version, hardware_name, domain_name")},
      processes_{schema.inserter("info_process",
                                 "id, nid, ppid, pid, init, start, fini, end, command, environment")},
      threads_{schema.inserter("info_thread", "nid, ppid, pid, tid, name")},
      agents_{schema.inserter("info_agent",
                              "nid, pid, type, absolute_index, logical_index, type_index, uuid, name, "
                              "model_name, vendor_name, product_name, user_name, extdata")},
      queues_{schema.inserter("info_queue", "nid, pid, name")},
      code_objects_{
          schema.inserter("info_code_object", "nid, pid, agent_id, uri, load_base, load_size, load_delta")},
      kernels_{schema.inserter("info_kernel_symbol",
                               "id, nid, pid, code_object_id, kernel_name, display_name, "
                               "group_segment_size, private_segment_size, sgpr_count, arch_vgpr_count, "
                               "accum_vgpr_count, extdata")},
      counters_{schema.inserter("info_pmc",
                                "nid, pid, agent_id, target_arch, name, symbol, units, value_type, "
                                "is_constant, is_derived")},
      counter_tracks_{schema.inserter("track", "nid, pid, name_id")} {
  strings_.add({int64_t{1}, ""});
}

int64_t Catalog::string(std::string_view text) {
  const size_t known = texts_.size();
  const StringId id = texts_.intern(text);
  if (id == known) strings_.add({int64_t{id} + 1, text});
  return int64_t{id} + 1;
}

int64_t Catalog::node(const std::string& host) {
  return id_in(nodes_, {string(host), 0, 0, 0}, [&](Inserter& rows) {
    const auto hash = static_cast<int64_t>(std::hash<std::string>()(host) >> 1);
    return rows.add({hash, host, "Linux", host, run_.fact(format::fact::kKernel), "", "", ""});
  });
}

// As in AMD's own files, a process's id is its pid.
Catalog::Owner Catalog::owner(TrackId track) {
  const format::Process& process = run_.process_of(track);
  const int64_t nid = node(process.host);
  const int64_t pid = numbers_.pid(track);
  return {nid, id_in(processes_, {pid, 0, 0, 0}, [&](Inserter& rows) {
            const int64_t start = excerpt_.unix_ns(0);
            const int64_t end = excerpt_.unix_ns(run_.last_event_ns);
            const TrackId parent = run_.tracks[track].parent;
            const std::string name = track_name(run_, parent == model::kNoTrack ? track : parent);
            const std::string environment =
                process.rank < 0 ? "{}" : fmt::format(R"({{"RANK":"{}"}})", process.rank);
            return rows.add({pid, nid, int64_t{process.parent_pid}, pid, start, start, end, end,
                             process.command.empty() ? name : process.command, environment});
          })};
}

int64_t Catalog::thread(TrackId track) {
  return id_in(threads_, {track, 0, 0, 0}, [&](Inserter& rows) {
    const Owner of = owner(track);
    return rows.add({of.node, int64_t{run_.process_of(track).parent_pid}, of.process,
                     int64_t{numbers_.tid(track)}, track_name(run_, track)});
  });
}

int64_t Catalog::agent(TrackId track, int32_t device) {
  const Owner of = owner(track);
  return id_in(agents_, {of.process, device, 0, 0}, [&](Inserter& rows) {
    const int64_t index = int64_t{device} + 1;
    const std::string name = device == kProcessor ? "CPU" : fmt::format("GPU {}", device);
    return rows.add({of.node, of.process, device == kProcessor ? "CPU" : "GPU", index, index,
                     int64_t{std::max(device, 0)}, kZero, name, "", "", name, name,
                     agent_details(index, device, name)});
  });
}

int64_t Catalog::queue(TrackId track) {
  return id_in(queues_, {track, 0, 0, 0}, [&](Inserter& rows) {
    const Owner of = owner(track);
    const std::string name = track_name(run_, track);
    return streams_.add({rows.add({of.node, of.process, name}), of.node, of.process, name});
  });
}

// A run does not say which code object a kernel came from, but every kernel needs one.
int64_t Catalog::code_object(TrackId queue) {
  const int64_t on = agent(queue, std::max(run_.tracks[queue].device, 0));
  return id_in(code_objects_, {on, 0, 0, 0}, [&](Inserter& rows) {
    const Owner of = owner(queue);
    return rows.add({of.node, of.process, on, "", kZero, kZero, kZero});
  });
}

int64_t Catalog::kernel(TrackId queue, model::StringId name, const Dispatch& dispatch) {
  const int64_t object = code_object(queue);
  return id_in(kernels_, {object, name, dispatch.registers, dispatch.scalar_registers}, [&](Inserter& rows) {
    const Owner of = owner(queue);
    const std::string_view text = run_.strings[name];
    const auto id = static_cast<int64_t>(kernels_.ids.size() + 1);
    const std::string details = fmt::format(
        R"({{"kernel_id":{0},"formatted_kernel_name":{1},"demangled_kernel_name":{1},"truncated_kernel_name":{1}}})",
        id, analysis::render::to_json(text));
    return rows.add({id, of.node, of.process, object, text, text, dispatch.shared_bytes,
                     dispatch.scratch_bytes, dispatch.scalar_registers, dispatch.registers, kZero, details});
  });
}

int64_t Catalog::counter(TrackId track, model::StringId name) {
  const int32_t device = std::max(run_.tracks[track].device, kProcessor);
  const int64_t on = agent(track, device);
  return id_in(counters_, {on, name, 0, 0}, [&](Inserter& rows) {
    const Owner of = owner(track);
    const std::string_view text = run_.strings[name];
    const bool is_total = analysis::course_of(run_.tracks[track].kind, text) == analysis::Course::kTotal;
    return rows.add({of.node, of.process, on, device == kProcessor ? "CPU" : "GPU", text, text,
                     analysis::counter_unit(run_, track, text), is_total ? "ACCUM" : "ABS", kZero, kZero});
  });
}

int64_t Catalog::counter_track(TrackId track, model::StringId name) {
  return id_in(counter_tracks_, {track, name, 0, 0}, [&](Inserter& rows) {
    const Owner of = owner(track);
    return rows.add({of.node, of.process, string(run_.strings[name])});
  });
}

}  // namespace wavelens::exporters::rocpd
