// Stands in for AMD SMI. The GPU on bus 3 tells what an MI300 does, and that on bus 4 a little, in the fields
// of an older one. Its table of metrics is longer than in any release so far.
#include <string.h>
#include <time.h>

#include "record/monitor/amd_smi_abi.h"

static uint64_t buses[] = {3, 4};

amdsmi_status_t amdsmi_init(uint64_t flags) {
  return flags == AMDSMI_INIT_AMD_GPUS ? AMDSMI_STATUS_SUCCESS : AMDSMI_STATUS_UNKNOWN_ERROR;
}

amdsmi_status_t amdsmi_get_socket_handles(uint32_t* count, amdsmi_socket_handle* sockets) {
  for (uint32_t index = 0; sockets != NULL && index < *count; ++index) sockets[index] = &buses[index];
  *count = 2;
  return AMDSMI_STATUS_SUCCESS;
}

amdsmi_status_t amdsmi_get_processor_handles(amdsmi_socket_handle socket, uint32_t* count,
                                             amdsmi_processor_handle* processors) {
  if (processors != NULL) processors[0] = socket;
  *count = 1;
  return AMDSMI_STATUS_SUCCESS;
}

amdsmi_status_t amdsmi_get_gpu_device_bdf(amdsmi_processor_handle gpu, amdsmi_bdf_t* address) {
  address->as_uint = 0xFFFE0000 | *(uint64_t*)gpu << 8;
  return AMDSMI_STATUS_SUCCESS;
}

amdsmi_status_t amdsmi_get_gpu_memory_usage(amdsmi_processor_handle gpu, amdsmi_memory_type_t type,
                                            uint64_t* used) {
  *used = 5000000000;
  return gpu == buses && type == AMDSMI_MEM_TYPE_VRAM ? AMDSMI_STATUS_SUCCESS : AMDSMI_STATUS_UNKNOWN_ERROR;
}

amdsmi_status_t amdsmi_get_gpu_metrics_info(amdsmi_processor_handle gpu, amdsmi_gpu_metrics_t* table) {
  memset(table, 0xFF, 16384);
  if (gpu != buses) {
    table->temperature_edge = 45;
    table->average_socket_power = 90;
    table->indep_throttle_status = 1ULL << 34;
    return AMDSMI_STATUS_SUCCESS;
  }
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const uint64_t milliseconds = now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
  table->average_gfx_activity = 80;
  table->average_umc_activity = 30;
  table->current_socket_power = 250;
  table->energy_accumulator = milliseconds * 250 * 65536 / 1000;
  table->temperature_hotspot = 61;
  table->temperature_mem = 70;
  table->current_gfxclk = 1980;
  table->current_uclk = 2600;
  table->pcie_bandwidth_inst = 32;
  table->xgmi_read_data_acc[1] = table->xgmi_read_data_acc[7] = milliseconds;
  table->xgmi_write_data_acc[1] = table->xgmi_write_data_acc[7] = 2 * milliseconds;
  table->accumulation_counter = 4 * milliseconds;
  table->ppt_residency_acc = milliseconds;
  table->socket_thm_residency_acc = 9;
  table->hbm_thm_residency_acc = 2 * milliseconds;
  return AMDSMI_STATUS_SUCCESS;
}
