// The names and columns are those that AMD documents. A file of ours has one GUID, so ids alone can join it.
#include <fmt/core.h>

#include "export/rocpd/schema.hpp"

namespace wavelens::exporters::rocpd {
namespace {

// In each view, the main table is `r`. {name} stands for one of the pieces in view_statements.
constexpr std::string_view kAboutRun = R"(
CREATE VIEW processes AS SELECT {node}, r.guid, r.ppid, r.pid, r.init, r.start, r.end, r.fini, r.command
  FROM rocpd_info_process r {to_node};
CREATE VIEW threads AS SELECT {node}, r.guid, p.ppid, p.pid, r.tid, r.start, r.end, r.name
  FROM rocpd_info_thread r {to_node} {to_process};
CREATE VIEW code_objects AS SELECT {row}, a.absolute_index agent_abs_index, uri, load_base, load_size, load_delta,
  storage_type storage_type_str, json_extract(r.extdata, '$.size') code_object_size,
  json_extract(r.extdata, '$.storage_type') storage_type, json_extract(r.extdata, '$.memory_base') memory_base,
  json_extract(r.extdata, '$.memory_size') memory_size
  FROM rocpd_info_code_object r {to_process} {to_agent};
CREATE VIEW kernel_symbols AS SELECT {row}, code_object_id, kernel_name, display_name, kernel_object,
  kernarg_segment_size, kernarg_segment_alignment, group_segment_size, private_segment_size, sgpr_count,
  arch_vgpr_count, accum_vgpr_count, NULL kernel_symbol_size, r.id kernel_id, NULL kernel_code_entry_byte_offset,
  display_name formatted_kernel_name, display_name demangled_kernel_name, display_name truncated_kernel_name,
  NULL kernel_address
  FROM rocpd_info_kernel_symbol r {to_process};
CREATE VIEW pmc_info AS SELECT {row}, a.absolute_index agent_abs_index, is_constant, is_derived, r.name,
  description, block, expression
  FROM rocpd_info_pmc r {to_process} {to_agent};
)";

constexpr std::string_view kOnThreads = R"(
CREATE VIEW regions AS SELECT r.id, r.guid, c.string category, s.string name, r.nid, p.pid, t.tid, {times},
  event_id, {cause}, e.extdata, call_stack, line_info
  FROM rocpd_region r JOIN rocpd_string s ON s.id = name_id {to_event} {to_process} {to_thread};
CREATE VIEW samples AS SELECT m.id, m.guid, c.string category, s.string name, r.nid, p.pid, t.tid, timestamp,
  event_id, {cause}, e.extdata, call_stack, line_info
  FROM rocpd_sample m JOIN rocpd_track r ON r.id = track_id JOIN rocpd_string s ON s.id = name_id {to_event}
  {to_process} {to_thread};
CREATE VIEW sample_regions AS SELECT id, guid, category, name, nid, pid, tid, timestamp start, timestamp "end",
  0 duration, event_id, stack_id, parent_stack_id, corr_id, extdata, call_stack, line_info FROM samples;
CREATE VIEW regions_and_samples AS SELECT * FROM regions UNION ALL SELECT * FROM sample_regions;
CREATE VIEW region_args AS SELECT {row}, g.type, g.name, g.value
  FROM rocpd_arg g JOIN rocpd_region r USING (event_id) {to_process};
CREATE VIEW events_args AS SELECT event_id, c.string category, stack_id, parent_stack_id, correlation_id,
  position arg_position, r.type arg_type, r.name arg_name, r.value arg_value, call_stack, line_info, r.extdata
  FROM rocpd_arg r {to_event};
CREATE VIEW stream_args AS SELECT g.id argument_id, event_id, position arg_position, type arg_type,
  value arg_value, r.id stream_id, r.nid, p.pid, r.name stream_name, r.extdata
  FROM rocpd_arg g JOIN rocpd_info_stream r ON r.id = json_extract(g.extdata, '$.stream_id') {to_process}
  WHERE g.name = 'stream';
)";

constexpr std::string_view kOnGpus = R"(
CREATE VIEW kernels AS SELECT r.id, r.guid, t.tid, c.string category, s.string region, display_name name, r.nid,
  p.pid, {agent}, code_object_id, kernel_id, dispatch_id, stream_id, queue_id, q.name queue, st.name stream,
  {times}, grid_size_x grid_x, grid_size_y grid_y, grid_size_z grid_z, workgroup_size_x workgroup_x,
  workgroup_size_y workgroup_y, workgroup_size_z workgroup_z, r.group_segment_size lds_size,
  r.private_segment_size scratch_size, arch_vgpr_count vgpr_count, accum_vgpr_count, sgpr_count,
  k.group_segment_size static_lds_size, k.private_segment_size static_scratch_size, {cause}
  FROM rocpd_kernel_dispatch r {to_symbol} {to_region} {to_event} {to_process} {to_thread} {to_agent} {to_queue};
CREATE VIEW memory_copies AS SELECT r.id, r.guid, c.string category, r.nid, p.pid, t.tid, {times},
  direction.string name, s.string region_name, stream_id, queue_id, st.name stream_name, q.name queue_name, size,
  dst.name dst_device, {dst_agent}, dst_address, src.name src_device, {src_agent}, src_address, {cause}
  FROM rocpd_memory_copy r JOIN rocpd_string direction ON direction.id = name_id
  JOIN rocpd_info_agent dst ON dst.id = dst_agent_id JOIN rocpd_info_agent src ON src.id = src_agent_id
  {to_region} {to_event} {to_process} {to_thread} {to_queue};
CREATE VIEW memory_allocations AS SELECT r.id, r.guid, c.string category, r.nid, p.pid, t.tid, {times}, r.type,
  level, a.name agent_name, {agent}, address, size, queue_id, q.name queue_name, stream_id, st.name stream_name,
  {cause}
  FROM rocpd_memory_allocate r {to_event} {to_process} {to_thread} {to_agent} {to_queue};
CREATE VIEW scratch_memory AS SELECT {row}, r.type operation, a.name agent_name, {agent}, queue_id, t.tid,
  json_extract(r.extdata, '$.flags') alloc_flags, {times}, size, address, correlation_id, {cause},
  c.string category, e.extdata event_extdata
  FROM rocpd_memory_allocate r {to_event} {to_process} {to_thread} {to_agent}
  WHERE level = 'SCRATCH' ORDER BY r.start;
CREATE VIEW pmc_events AS SELECT v.id, v.guid, pmc_id, event_id, c.string category, display_name name, r.nid,
  p.pid, dispatch_id, {times}, i.name counter_name, v.value counter_value
  FROM {kernel_counters} {to_symbol} {to_event} {to_process};
CREATE VIEW counters_collection AS SELECT v.id, v.guid, dispatch_id, kernel_id, event_id, correlation_id, stack_id,
  parent_stack_id, p.pid, t.tid, r.agent_id, {agent}, queue_id, grid_size_x, grid_size_y, grid_size_z,
  grid_size_x * grid_size_y * grid_size_z grid_size, display_name kernel_name, s.string kernel_region,
  workgroup_size_x, workgroup_size_y, workgroup_size_z,
  workgroup_size_x * workgroup_size_y * workgroup_size_z workgroup_size, r.group_segment_size lds_block_size,
  r.private_segment_size scratch_size, arch_vgpr_count vgpr_count, accum_vgpr_count, sgpr_count,
  i.name counter_name, symbol counter_symbol, component, description, block, expression, value_type,
  i.id counter_id, v.value, r.start, r.end, is_constant, is_derived, r.end - r.start duration, c.string category,
  r.nid, e.extdata, code_object_id
  FROM {kernel_counters} {to_symbol} {to_region} {to_event} {to_process} {to_thread} {to_agent};
)";

constexpr std::string_view kSummaries = R"(
CREATE VIEW top_kernels AS SELECT {ranking} FROM kernels GROUP BY name ORDER BY total_duration DESC;
CREATE VIEW top AS SELECT {ranking} FROM (SELECT name, duration FROM kernels
  UNION ALL SELECT name, duration FROM memory_copies UNION ALL SELECT name, duration FROM regions)
  GROUP BY name ORDER BY total_duration DESC;
CREATE VIEW busy AS
  WITH work(agent_id, start, stop) AS (SELECT agent_id, start, "end" FROM rocpd_kernel_dispatch
    UNION ALL SELECT dst_agent_id, start, "end" FROM rocpd_memory_copy),
  whole(WallTime) AS (SELECT max(stop) - min(start) FROM work)
  SELECT agent_id, a.type, sum(stop - start) GpuTime, WallTime, 1.0 * sum(stop - start) / WallTime Busy
  FROM whole, work r {to_agent} GROUP BY agent_id;
)";

std::string agent_columns(std::string_view table, std::string_view prefix) {
  return fmt::format(
      "{0}.absolute_index {1}agent_abs_index, {0}.logical_index {1}agent_log_index, "
      "{0}.type_index {1}agent_type_index, {0}.type {1}agent_type",
      table, prefix);
}

}  // namespace

std::string view_statements() {
  const std::pair<std::string_view, std::string> pieces[] = {
      {"{row}", "r.id, r.guid, r.nid, p.pid"},
      {"{node}",
       "r.nid, machine_id, system_name, hostname, n.release system_release, n.version system_version"},
      {"{times}", "r.start, r.end, r.end - r.start duration"},
      {"{cause}", "stack_id, parent_stack_id, correlation_id corr_id"},
      {"{agent}", agent_columns("a", "")},
      {"{dst_agent}", agent_columns("dst", "dst_")},
      {"{src_agent}", agent_columns("src", "src_")},
      {"{ranking}",
       "name, count(*) total_calls, sum(duration) / 1e3 total_duration, "
       "sum(duration) / count(*) / 1e3 average, 100.0 * sum(duration) / sum(sum(duration)) OVER () "
       "percentage"},
      {"{kernel_counters}",
       "rocpd_pmc_event v JOIN rocpd_kernel_dispatch r USING (event_id) "
       "JOIN rocpd_info_pmc i ON i.id = pmc_id"},
      {"{to_node}", "JOIN rocpd_info_node n ON n.id = r.nid"},
      {"{to_process}", "JOIN rocpd_info_process p ON p.id = r.pid"},
      {"{to_thread}", "JOIN rocpd_info_thread t ON t.id = r.tid"},
      {"{to_agent}", "JOIN rocpd_info_agent a ON a.id = r.agent_id"},
      {"{to_event}", "JOIN rocpd_event e ON e.id = event_id JOIN rocpd_string c ON c.id = category_id"},
      {"{to_symbol}", "JOIN rocpd_info_kernel_symbol k ON k.id = kernel_id"},
      {"{to_region}", "JOIN rocpd_string s ON s.id = region_name_id"},
      {"{to_queue}",
       "LEFT JOIN rocpd_info_queue q ON q.id = queue_id LEFT JOIN rocpd_info_stream st ON st.id = "
       "stream_id"}};
  std::string text = fmt::format("{}{}{}{}", kAboutRun, kOnThreads, kOnGpus, kSummaries);
  for (const auto& [name, piece] : pieces) {
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos;)
      text.replace(at, name.size(), piece);
  }
  return text;
}

}  // namespace wavelens::exporters::rocpd
