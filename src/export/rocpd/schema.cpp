#include "export/rocpd/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "base/text.hpp"

namespace wavelens::exporters::rocpd {
namespace {

// The columns after `id` and `guid`, in AMD's order, since its tools merge tables by position. A column is an
// integer unless a mark follows it: ' for text, ~ for a real, { for JSON, and > with the table that it refers
// to.
constexpr std::pair<std::string_view, std::string_view> kTables[] = {
    {"string", "string'"},
    {"info_node", "hash machine_id' system_name' hostname' release' version' hardware_name' domain_name'"},
    {"info_process", "nid>info_node ppid pid init fini start end command' environment{ extdata{"},
    {"info_thread", "nid>info_node ppid pid>info_process tid name' start end extdata{"},
    {"info_agent",
     "nid>info_node pid>info_process type' absolute_index logical_index type_index uuid name' model_name' "
     "vendor_name' product_name' user_name' extdata{"},
    {"info_queue", "nid>info_node pid>info_process name' extdata{"},
    {"info_stream", "nid>info_node pid>info_process name' extdata{"},
    {"info_pmc",
     "nid>info_node pid>info_process agent_id>info_agent target_arch' event_code instance_id name' symbol' "
     "description' long_description' component' units' value_type' block' expression' is_constant is_derived "
     "extdata{"},
    {"info_code_object",
     "nid>info_node pid>info_process agent_id>info_agent uri' load_base load_size load_delta storage_type' "
     "extdata{"},
    {"info_kernel_symbol",
     "nid>info_node pid>info_process code_object_id>info_code_object kernel_name' display_name' "
     "kernel_object "
     "kernarg_segment_size kernarg_segment_alignment group_segment_size private_segment_size sgpr_count "
     "arch_vgpr_count accum_vgpr_count extdata{"},
    {"track", "nid>info_node pid>info_process tid>info_thread name_id>string extdata{"},
    {"event", "category_id>string stack_id parent_stack_id correlation_id call_stack{ line_info{ extdata{"},
    {"arg", "event_id>event position type' name' value' extdata{"},
    {"pmc_event", "event_id>event pmc_id>info_pmc value~ extdata{"},
    {"region",
     "nid>info_node pid>info_process tid>info_thread start end name_id>string event_id>event extdata{"},
    {"sample", "track_id>track timestamp event_id>event extdata{"},
    {"kernel_dispatch",
     "nid>info_node pid>info_process tid>info_thread agent_id>info_agent kernel_id>info_kernel_symbol "
     "dispatch_id queue_id>info_queue stream_id>info_stream start end private_segment_size "
     "group_segment_size "
     "workgroup_size_x workgroup_size_y workgroup_size_z grid_size_x grid_size_y grid_size_z "
     "region_name_id>string event_id>event extdata{"},
    {"memory_copy",
     "nid>info_node pid>info_process tid>info_thread start end name_id>string dst_agent_id>info_agent "
     "dst_address src_agent_id>info_agent src_address size queue_id>info_queue stream_id>info_stream "
     "region_name_id>string event_id>event extdata{"},
    {"memory_allocate",
     "nid>info_node pid>info_process tid>info_thread agent_id>info_agent type' level' start end address size "
     "queue_id>info_queue stream_id>info_stream event_id>event extdata{"},
};

std::string declaration(std::string_view column, const std::string& suffix) {
  const size_t mark = std::min(column.find_first_of("'~{>"), column.size());
  const std::string_view kind = column.substr(mark);
  std::string type = kind == "'"   ? "TEXT"
                     : kind == "~" ? "REAL"
                     : kind == "{" ? "JSONB NOT NULL DEFAULT '{}'"
                                   : "INTEGER";
  if (kind.starts_with('>')) type += fmt::format(" REFERENCES rocpd_{}{}(id)", kind.substr(1), suffix);
  return fmt::format(R"("{}" {})", column.substr(0, mark), type);
}

std::string random_guid() {
  std::random_device source;
  const auto digits = [&](int count) { return fmt::format("{:08x}", source()).substr(0, count); };
  return fmt::format("{}-{}-4{}-8{}-{}{}", digits(8), digits(4), digits(3), digits(3), digits(8), digits(4));
}

std::string zeros(std::string_view names) {
  std::string fields;
  for (const std::string_view name : split(names, ' '))
    fields += fmt::format(R"({}"{}":0)", fields.empty() ? "" : ",", name);
  return fields;
}

}  // namespace

Schema::Schema(Database& database) : database_(database) {
  const std::string guid = random_guid();
  suffix_ = "_" + guid;
  std::replace(suffix_.begin(), suffix_.end(), '-', '_');
  const auto create = [&](std::string_view table, const std::string& columns) {
    database.execute(
        fmt::format("CREATE TABLE rocpd_{0}{1}(id INTEGER PRIMARY KEY, {2});"
                    "CREATE VIEW rocpd_{0} AS SELECT * FROM rocpd_{0}{1}",
                    table, suffix_, columns));
  };
  create("metadata", "tag TEXT NOT NULL, value TEXT NOT NULL");
  for (const auto& [table, columns] : kTables) {
    std::string declarations = fmt::format("guid TEXT NOT NULL DEFAULT '{}'", guid);
    for (const std::string_view column : split(columns, ' '))
      declarations += ", " + declaration(column, suffix_);
    create(table, declarations);
  }
  database.execute(view_statements());
  Inserter metadata = inserter("metadata", "tag, value");
  metadata.add({"schema_version", "3"});
  metadata.add({"uuid", suffix_});
  metadata.add({"guid", guid});
}

Inserter Schema::inserter(std::string_view table, const std::string& columns) const {
  return {database_, fmt::format("rocpd_{}{}", table, suffix_), columns};
}

// Their loader fails if a field is absent, so what a run does not tell is 0.
std::string agent_details(int64_t agent, int32_t device, std::string_view name) {
  const std::string sizes = zeros(
      "size cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base "
      "simd_id_base "
      "max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size num_xcc cu_count array_count "
      "num_shader_banks simd_arrays_per_engine cu_per_simd_array simd_per_cu max_slots_scratch_cu "
      "gfx_target_version vendor_id device_id location_id domain drm_render_minor num_sdma_engines "
      "num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues max_engine_clk_ccompute "
      "max_engine_clk_fcompute cu_per_engine max_waves_per_cu family_id workgroup_max_size grid_max_size "
      "local_mem_size hive_id gpu_id");
  const std::string capability = zeros(
      "HotPluggable HSAMMUPresent SharedWithGraphics QueueSizePowerOfTwo QueueSize32bit QueueIdleEvent "
      "VALimit "
      "WatchPointsSupported WatchPointsTotalBits DoorbellType AQLQueueDoubleMap DebugTrapSupported "
      "WaveLaunchTrapOverrideSupported WaveLaunchModeSupported PreciseMemoryOperationsSupported "
      "DEPRECATED_SRAM_EDCSupport Mem_EDCSupport RASEventNotify ASICRevision SRAM_EDCSupport SVMAPISupported "
      "CoherentHostAccess DebugSupportedFirmware");
  return fmt::format(
      R"({{"id":{{"handle":{0}}},"node_id":{0},"logical_node_id":{0},"type":{1},"logical_node_type_id":{2},)"
      R"("gpu_index":{3},"name":"{4}","product_name":"{4}","vendor_name":"","model_name":"",{5},)"
      R"("capability":{{{6}}},"sdma_fw_version":{{{7}}},"fw_version":{{{8}}},"workgroup_max_dim":{{{9}}},)"
      R"("grid_max_dim":{{{9}}},"runtime_visibility":{{{10}}},"mem_banks":[],"caches":[],"io_links":[]}})",
      agent, device < 0 ? 1 : 2, std::max(device, 0), device, name, sizes, capability,
      zeros("uCodeSDMA uCodeRes"), zeros("uCode Major Minor Stepping"), zeros("x y z"),
      zeros("hsa hip rccl rocdecode"));
}

}  // namespace wavelens::exporters::rocpd
