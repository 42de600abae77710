// The part of AMD SMI's binary interface that wavelens uses, for building where ROCm is not installed. A test
// holds it against the real header. A struct that ends in `unused` may go on.
#pragma once

#include <stdint.h>

typedef void* amdsmi_socket_handle;
typedef void* amdsmi_processor_handle;

typedef enum { AMDSMI_STATUS_SUCCESS = 0, AMDSMI_STATUS_UNKNOWN_ERROR = 0xFFFFFFFF } amdsmi_status_t;
typedef enum { AMDSMI_INIT_AMD_GPUS = 2 } amdsmi_init_flags_t;
typedef enum { AMDSMI_MEM_TYPE_VRAM = 0 } amdsmi_memory_type_t;

typedef struct {
  uint64_t as_uint;
} amdsmi_bdf_t;

typedef struct {
  uint32_t unused_1;
  uint16_t temperature_edge;
  uint16_t temperature_hotspot;
  uint16_t temperature_mem;
  uint16_t unused_2[3];
  uint16_t average_gfx_activity;
  uint16_t average_umc_activity;
  uint16_t unused_3;
  uint16_t average_socket_power;
  uint64_t energy_accumulator;
  uint16_t unused_4[11];
  uint16_t current_gfxclk;
  uint16_t unused_5;
  uint16_t current_uclk;
  uint16_t unused_6[26];
  uint64_t indep_throttle_status;
  uint16_t current_socket_power;
  uint64_t unused_7[3];
  uint64_t pcie_bandwidth_inst;
  uint64_t unused_8[3];
  uint64_t xgmi_read_data_acc[8];
  uint64_t xgmi_write_data_acc[8];
  uint64_t unused_9[14];
  uint64_t accumulation_counter;      // from ROCm 6.3
  uint64_t prochot_residency_acc;     // from ROCm 6.3
  uint64_t ppt_residency_acc;         // from ROCm 6.3
  uint64_t socket_thm_residency_acc;  // from ROCm 6.3
  uint64_t vr_thm_residency_acc;      // from ROCm 6.3
  uint64_t hbm_thm_residency_acc;     // from ROCm 6.3
  uint8_t unused;
} amdsmi_gpu_metrics_t;

#ifdef __cplusplus
extern "C" {
#endif
amdsmi_status_t amdsmi_init(uint64_t);
amdsmi_status_t amdsmi_get_socket_handles(uint32_t*, amdsmi_socket_handle*);
amdsmi_status_t amdsmi_get_processor_handles(amdsmi_socket_handle, uint32_t*, amdsmi_processor_handle*);
amdsmi_status_t amdsmi_get_gpu_device_bdf(amdsmi_processor_handle, amdsmi_bdf_t*);
amdsmi_status_t amdsmi_get_gpu_memory_usage(amdsmi_processor_handle, amdsmi_memory_type_t, uint64_t*);
amdsmi_status_t amdsmi_get_gpu_metrics_info(amdsmi_processor_handle, amdsmi_gpu_metrics_t*);
#ifdef __cplusplus
}
#endif
