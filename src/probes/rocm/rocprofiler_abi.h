// The part of rocprofiler-sdk's binary interface that the probe uses and that is the same from ROCm 6.3 to 7,
// for building where ROCm is not installed. A test holds it against the real headers. What has moved between
// releases is in releases.hpp.
//
// A struct that ends in `unused` may go on. Types that begin with wavelens_ have other names there, or none.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int32_t rocprofiler_tracing_operation_t;

typedef enum { ROCPROFILER_STATUS_SUCCESS = 0, ROCPROFILER_STATUS_ERROR = 1 } rocprofiler_status_t;
typedef enum { ROCPROFILER_AGENT_INFO_VERSION_0 = 1 } rocprofiler_agent_version_t;
typedef enum { ROCPROFILER_AGENT_TYPE_CPU = 1, ROCPROFILER_AGENT_TYPE_GPU = 2 } rocprofiler_agent_type_t;
typedef enum { ROCPROFILER_BUFFER_POLICY_LOSSLESS = 2 } rocprofiler_buffer_policy_t;
typedef enum { ROCPROFILER_SCRATCH_ALLOC_FLAG_ALT = 2 } rocprofiler_scratch_alloc_flag_t;

typedef enum {
  ROCPROFILER_BUFFER_CATEGORY_TRACING = 1,
  ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING = 2,
} rocprofiler_buffer_category_t;

typedef enum {
  ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE = 1,
  ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY = 2,
} rocprofiler_code_object_storage_type_t;

typedef enum {
  ROCPROFILER_CALLBACK_PHASE_ENTER = 1,
  ROCPROFILER_CALLBACK_PHASE_EXIT = 2,
} rocprofiler_callback_phase_t;

typedef enum {
  ROCPROFILER_CALLBACK_TRACING_HSA_CORE_API = 1,
  ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API = 2,
  ROCPROFILER_CALLBACK_TRACING_HSA_IMAGE_EXT_API = 3,
  ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API = 5,
  ROCPROFILER_CALLBACK_TRACING_HIP_COMPILER_API = 6,
  ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API = 7,
  ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API = 8,
  ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API = 9,
  ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT = 10,
  ROCPROFILER_CALLBACK_TRACING_SCRATCH_MEMORY = 11,
  ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH = 12,
} rocprofiler_callback_tracing_kind_t;

typedef enum { ROCPROFILER_KERNEL_DISPATCH_ENQUEUE = 1 } rocprofiler_kernel_dispatch_operation_t;

typedef enum {
  ROCPROFILER_BUFFER_TRACING_MEMORY_COPY = 10,
  ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH = 11,
} rocprofiler_buffer_tracing_kind_t;

typedef enum {
  ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY = 10,
  ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH = 11,
} rocprofiler_external_correlation_id_request_kind_t;

typedef enum {
  ROCPROFILER_CODE_OBJECT_LOAD = 1,
  ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER = 2,
} rocprofiler_code_object_operation_t;

typedef enum {
  ROCPROFILER_MEMORY_COPY_HOST_TO_HOST = 1,
  ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE = 2,
  ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST = 3,
  ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE = 4,
} rocprofiler_memory_copy_operation_t;

typedef enum {
  ROCPROFILER_SCRATCH_MEMORY_ALLOC = 1,
  ROCPROFILER_SCRATCH_MEMORY_FREE = 2,
} rocprofiler_scratch_memory_operation_t;

typedef enum {
  ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA = 0,
  ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA = 1,
  ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop = 2,
  ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA = 3,
  ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop = 4,
} rocprofiler_marker_core_api_id_t;

typedef enum {
  ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause = 0,
  ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume = 1,
} rocprofiler_marker_control_api_id_t;

typedef enum { ROCPROFILER_MARKER_NAME_API_ID_roctxNameOsThread = 0 } rocprofiler_marker_name_api_id_t;

typedef struct {
  uint64_t handle;
} rocprofiler_context_id_t;

typedef struct {
  uint64_t handle;
} rocprofiler_buffer_id_t;

typedef struct {
  uint64_t handle;
} rocprofiler_agent_id_t;

typedef struct {
  uint64_t handle;
} rocprofiler_queue_id_t;

typedef union {
  uint64_t value;
} rocprofiler_user_data_t;

typedef struct {
  uint32_t x;
  uint32_t y;
  uint32_t z;
} rocprofiler_dim3_t;

typedef struct {
  uint64_t size;
  rocprofiler_agent_id_t id;
  rocprofiler_agent_type_t type;
  uint32_t unused_1[8];
  uint32_t lds_size_in_kb;
  uint32_t unused_2[2];
  uint32_t wave_front_size;
  uint32_t unused_3[6];
  uint32_t simd_per_cu;
  uint32_t unused_4;
  uint32_t gfx_target_version;
  uint32_t unused_5;
  uint32_t location_id;
  uint32_t domain;
  uint32_t unused_6[11];
  uint32_t max_waves_per_cu;
  uint64_t unused_7[10];
  const char* name;
  const char* unused_8;
  const char* product_name;
  uint8_t unused;
} rocprofiler_agent_v0_t;

typedef struct {
  uint32_t category;
  uint32_t kind;
  void* payload;
} rocprofiler_record_header_t;

typedef struct {
  uint64_t internal;
  rocprofiler_user_data_t external;
} wavelens_correlation_t;

typedef struct {
  uint64_t unused_1;
  rocprofiler_agent_id_t agent_id;
  rocprofiler_queue_id_t queue_id;
  uint64_t kernel_id;
  uint64_t unused_2;
  uint32_t private_segment_size;
  uint32_t group_segment_size;
  rocprofiler_dim3_t workgroup_size;
  rocprofiler_dim3_t grid_size;
  uint8_t unused_3[56];
} rocprofiler_kernel_dispatch_info_t;

typedef struct {
  uint64_t unused_1[3];
  rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_callback_tracing_kernel_dispatch_data_t;

typedef struct {
  uint64_t unused_1[2];
  wavelens_correlation_t correlation_id;
  uint64_t unused_2;
  uint64_t start_timestamp;
  uint64_t end_timestamp;
  rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_buffer_tracing_kernel_dispatch_record_t;

typedef struct {
  uint32_t unused_1[3];
  rocprofiler_memory_copy_operation_t operation;
  wavelens_correlation_t correlation_id;
  uint64_t unused_2;
  uint64_t start_timestamp;
  uint64_t end_timestamp;
  rocprofiler_agent_id_t dst_agent_id;
  rocprofiler_agent_id_t src_agent_id;
  uint64_t bytes;
  uint8_t unused[0];
} rocprofiler_buffer_tracing_memory_copy_record_t;

typedef struct {
  uint64_t unused_1;
  uint64_t code_object_id;
  rocprofiler_agent_id_t rocp_agent;
  uint64_t unused_2;
  const char* uri;
  uint64_t load_base;
  uint64_t load_size;
  int64_t load_delta;
  rocprofiler_code_object_storage_type_t storage_type;
  uint64_t memory_base;
  uint64_t memory_size;
  uint8_t unused[0];
} rocprofiler_callback_tracing_code_object_load_data_t;

typedef struct {
  uint64_t unused_1;
  uint64_t kernel_id;
  uint64_t code_object_id;
  const char* kernel_name;
  uint32_t unused_3[6];
  uint32_t sgpr_count;
  uint32_t arch_vgpr_count;
  uint32_t accum_vgpr_count;
  uint8_t unused;
} rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;

typedef struct {
  uint64_t unused_1;
  size_t size;
} wavelens_scratch_end_t;

typedef struct {
  wavelens_scratch_end_t alloc_end;
} wavelens_scratch_arguments_t;

typedef struct {
  uint64_t unused_1;
  rocprofiler_agent_id_t agent_id;
  rocprofiler_queue_id_t queue_id;
  rocprofiler_scratch_alloc_flag_t flags;
  wavelens_scratch_arguments_t args;
  uint8_t unused;
} rocprofiler_callback_tracing_scratch_memory_data_t;

typedef struct {
  const char* message;
} wavelens_message_t;

typedef struct {
  const char* name;
} wavelens_name_t;

typedef struct {
  uint64_t id;
} wavelens_range_t;

typedef union {
  wavelens_message_t roctxMarkA;
  wavelens_message_t roctxRangePushA;
  wavelens_message_t roctxRangeStartA;
  wavelens_range_t roctxRangeStop;
  wavelens_name_t roctxNameOsThread;
  uint64_t unused_1[2];
} rocprofiler_marker_api_args_t;

typedef union {
  uint64_t roctx_range_id_t_retval;
} rocprofiler_marker_api_retval_t;

typedef struct {
  uint64_t unused_1;
  rocprofiler_marker_api_args_t args;
  rocprofiler_marker_api_retval_t retval;
} rocprofiler_callback_tracing_marker_api_data_t;

// Their members have moved.
typedef struct rocprofiler_callback_tracing_record_t rocprofiler_callback_tracing_record_t;
typedef struct rocprofiler_client_id_t rocprofiler_client_id_t;

typedef void (*rocprofiler_client_finalize_t)(rocprofiler_client_id_t);
typedef int (*rocprofiler_tool_initialize_t)(rocprofiler_client_finalize_t, void*);
typedef void (*rocprofiler_tool_finalize_t)(void*);

typedef struct {
  size_t size;
  rocprofiler_tool_initialize_t initialize;
  rocprofiler_tool_finalize_t finalize;
  void* tool_data;
} rocprofiler_tool_configure_result_t;

typedef void (*rocprofiler_callback_tracing_cb_t)(rocprofiler_callback_tracing_record_t,
                                                  rocprofiler_user_data_t*, void*);
typedef void (*rocprofiler_buffer_tracing_cb_t)(rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                                                rocprofiler_record_header_t**, size_t, void*, uint64_t);
typedef int (*rocprofiler_callback_tracing_kind_operation_cb_t)(rocprofiler_callback_tracing_kind_t,
                                                                rocprofiler_tracing_operation_t, void*);
typedef int (*rocprofiler_external_correlation_id_request_cb_t)(
    uint64_t, rocprofiler_context_id_t, rocprofiler_external_correlation_id_request_kind_t,
    rocprofiler_tracing_operation_t, uint64_t, rocprofiler_user_data_t*, void*);
typedef rocprofiler_status_t (*rocprofiler_query_available_agents_cb_t)(rocprofiler_agent_version_t,
                                                                        const void**, size_t, void*);

extern "C" {
rocprofiler_status_t rocprofiler_is_initialized(int*);
rocprofiler_status_t rocprofiler_get_timestamp(uint64_t*);
rocprofiler_status_t rocprofiler_query_available_agents(rocprofiler_agent_version_t,
                                                        rocprofiler_query_available_agents_cb_t, size_t,
                                                        void*);
rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t*);
rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t);
rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t);
rocprofiler_status_t rocprofiler_create_buffer(rocprofiler_context_id_t, size_t, size_t,
                                               rocprofiler_buffer_policy_t, rocprofiler_buffer_tracing_cb_t,
                                               void*, rocprofiler_buffer_id_t*);
rocprofiler_status_t rocprofiler_flush_buffer(rocprofiler_buffer_id_t);
rocprofiler_status_t rocprofiler_configure_buffer_tracing_service(rocprofiler_context_id_t,
                                                                  rocprofiler_buffer_tracing_kind_t,
                                                                  const rocprofiler_tracing_operation_t*,
                                                                  size_t, rocprofiler_buffer_id_t);
rocprofiler_status_t rocprofiler_configure_callback_tracing_service(rocprofiler_context_id_t,
                                                                    rocprofiler_callback_tracing_kind_t,
                                                                    const rocprofiler_tracing_operation_t*,
                                                                    size_t, rocprofiler_callback_tracing_cb_t,
                                                                    void*);
rocprofiler_status_t rocprofiler_configure_external_correlation_id_request_service(
    rocprofiler_context_id_t, const rocprofiler_external_correlation_id_request_kind_t*, size_t,
    rocprofiler_external_correlation_id_request_cb_t, void*);
rocprofiler_status_t rocprofiler_iterate_callback_tracing_kind_operations(
    rocprofiler_callback_tracing_kind_t, rocprofiler_callback_tracing_kind_operation_cb_t, void*);
rocprofiler_status_t rocprofiler_query_callback_tracing_kind_operation_name(
    rocprofiler_callback_tracing_kind_t, rocprofiler_tracing_operation_t, const char**, uint64_t*);
}
