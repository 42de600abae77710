// What rocprofiler_abi.h is to tracing, for PC samples, counters and thread traces. These are as in ROCm 7.
#pragma once

#include "probes/rocm/rocprofiler_abi.h"

typedef enum {
  ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC = 1,
  ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP = 2,
} rocprofiler_pc_sampling_method_t;

typedef enum {
  ROCPROFILER_PC_SAMPLING_UNIT_CYCLES = 2,
  ROCPROFILER_PC_SAMPLING_UNIT_TIME = 3,
} rocprofiler_pc_sampling_unit_t;

typedef enum {
  ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE = 1,
  ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE = 2,
  ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE = 3,
} rocprofiler_pc_sampling_record_kind_t;

typedef enum { ROCPROFILER_COUNTER_INFO_VERSION_0 = 1 } rocprofiler_counter_info_version_id_t;
typedef enum { ROCPROFILER_COUNTER_FLAG_NONE = 0 } rocprofiler_counter_flag_t;

typedef enum {
  ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU = 0,
  ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK = 1,
  ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE = 2,
  ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT = 3,
} rocprofiler_thread_trace_parameter_type_t;

typedef enum {
  ROCPROFILER_THREAD_TRACE_CONTROL_NONE = 0,
  ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP = 3,
} rocprofiler_thread_trace_control_flags_t;

typedef struct {
  uint64_t internal;
  rocprofiler_user_data_t external;
} rocprofiler_async_correlation_id_t;

typedef struct {
  uint64_t unused_1;
  rocprofiler_pc_sampling_method_t method;
  rocprofiler_pc_sampling_unit_t unit;
  size_t min_interval;
  size_t max_interval;
  uint64_t unused_2;
} rocprofiler_pc_sampling_configuration_t;

typedef struct {
  uint64_t code_object_id;
  uint64_t code_object_offset;
} rocprofiler_pc_t;

typedef struct {
  uint64_t unused_1[2];
  rocprofiler_pc_t pc;
  uint64_t unused_2[3];
  rocprofiler_async_correlation_id_t correlation_id;
  uint8_t unused;
} rocprofiler_pc_sampling_record_host_trap_v0_t;

typedef struct {
  uint32_t reason_not_issued : 4;
  uint32_t unused_1 : 28;
} rocprofiler_pc_sampling_snapshot_v0_t;

typedef struct {
  uint8_t unused_1[10];
  uint8_t wave_issued : 1;
  uint64_t unused_2;
  rocprofiler_pc_t pc;
  uint64_t unused_3[5];
  rocprofiler_async_correlation_id_t correlation_id;
  rocprofiler_pc_sampling_snapshot_v0_t snapshot;
  uint8_t unused;
} rocprofiler_pc_sampling_record_stochastic_v0_t;

typedef struct {
  uint64_t handle;
} rocprofiler_counter_id_t;

typedef struct {
  uint64_t handle;
} rocprofiler_counter_config_id_t;

typedef struct {
  rocprofiler_counter_id_t id;
  const char* name;
  const char* description;
  uint64_t unused_1[3];
} rocprofiler_counter_info_v0_t;

typedef struct {
  uint64_t id;
  double counter_value;
  uint64_t unused_1[3];
} rocprofiler_counter_record_t;

typedef struct {
  uint64_t unused_1;
  rocprofiler_async_correlation_id_t correlation_id;
  uint64_t start_timestamp;
  uint64_t end_timestamp;
  rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_dispatch_counting_service_data_t;

typedef struct {
  rocprofiler_thread_trace_parameter_type_t type;
  uint64_t value;
  uint64_t unused_1;
} rocprofiler_thread_trace_parameter_t;

typedef rocprofiler_status_t (*rocprofiler_available_pc_sampling_configurations_cb_t)(
    const rocprofiler_pc_sampling_configuration_t*, size_t, void*);
typedef rocprofiler_status_t (*rocprofiler_available_counters_cb_t)(rocprofiler_agent_id_t,
                                                                    rocprofiler_counter_id_t*, size_t, void*);
typedef void (*rocprofiler_dispatch_counting_service_cb_t)(rocprofiler_dispatch_counting_service_data_t,
                                                           rocprofiler_counter_config_id_t*,
                                                           rocprofiler_user_data_t*, void*);
typedef void (*rocprofiler_dispatch_counting_record_cb_t)(rocprofiler_dispatch_counting_service_data_t,
                                                          rocprofiler_counter_record_t*, size_t,
                                                          rocprofiler_user_data_t, void*);
typedef rocprofiler_status_t (*rocprofiler_device_counting_agent_cb_t)(rocprofiler_context_id_t,
                                                                       rocprofiler_counter_config_id_t);
typedef void (*rocprofiler_device_counting_service_cb_t)(rocprofiler_context_id_t, rocprofiler_agent_id_t,
                                                         rocprofiler_device_counting_agent_cb_t, void*);
typedef rocprofiler_thread_trace_control_flags_t (*rocprofiler_thread_trace_dispatch_callback_t)(
    rocprofiler_agent_id_t, rocprofiler_queue_id_t, rocprofiler_async_correlation_id_t, uint64_t, uint64_t,
    void*, rocprofiler_user_data_t*);
typedef void (*rocprofiler_thread_trace_shader_data_callback_t)(rocprofiler_agent_id_t, int64_t, void*,
                                                                size_t, rocprofiler_user_data_t);

extern "C" {
const char* rocprofiler_get_status_string(rocprofiler_status_t);
rocprofiler_status_t rocprofiler_query_pc_sampling_agent_configurations(
    rocprofiler_agent_id_t, rocprofiler_available_pc_sampling_configurations_cb_t, void*);
rocprofiler_status_t rocprofiler_configure_pc_sampling_service(rocprofiler_context_id_t,
                                                               rocprofiler_agent_id_t,
                                                               rocprofiler_pc_sampling_method_t,
                                                               rocprofiler_pc_sampling_unit_t, uint64_t,
                                                               rocprofiler_buffer_id_t, int);
rocprofiler_status_t rocprofiler_iterate_agent_supported_counters(rocprofiler_agent_id_t,
                                                                  rocprofiler_available_counters_cb_t, void*);
rocprofiler_status_t rocprofiler_query_counter_info(rocprofiler_counter_id_t,
                                                    rocprofiler_counter_info_version_id_t, void*);
rocprofiler_status_t rocprofiler_query_record_counter_id(uint64_t, rocprofiler_counter_id_t*);
rocprofiler_status_t rocprofiler_create_counter_config(rocprofiler_agent_id_t, rocprofiler_counter_id_t*,
                                                       size_t, rocprofiler_counter_config_id_t*);
rocprofiler_status_t rocprofiler_destroy_counter_config(rocprofiler_counter_config_id_t);
rocprofiler_status_t rocprofiler_configure_callback_dispatch_counting_service(
    rocprofiler_context_id_t, rocprofiler_dispatch_counting_service_cb_t, void*,
    rocprofiler_dispatch_counting_record_cb_t, void*);
rocprofiler_status_t rocprofiler_configure_device_counting_service(rocprofiler_context_id_t,
                                                                   rocprofiler_buffer_id_t,
                                                                   rocprofiler_agent_id_t,
                                                                   rocprofiler_device_counting_service_cb_t,
                                                                   void*);
rocprofiler_status_t rocprofiler_sample_device_counting_service(rocprofiler_context_id_t,
                                                                rocprofiler_user_data_t,
                                                                rocprofiler_counter_flag_t,
                                                                rocprofiler_counter_record_t*, size_t*);
rocprofiler_status_t rocprofiler_configure_dispatch_thread_trace_service(
    rocprofiler_context_id_t, rocprofiler_agent_id_t, rocprofiler_thread_trace_parameter_t*, size_t,
    rocprofiler_thread_trace_dispatch_callback_t, rocprofiler_thread_trace_shader_data_callback_t, void*);
}
