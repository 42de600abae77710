// What rocprofiler_abi.h is to tracing, for ROCdbgapi (0.76 and later) and for HSA's events.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
  AMD_DBGAPI_STATUS_SUCCESS = 0,
  AMD_DBGAPI_STATUS_ERROR = -1,
  AMD_DBGAPI_STATUS_ERROR_NOT_AVAILABLE = -4,
} amd_dbgapi_status_t;

typedef enum {
  AMD_DBGAPI_WAVE_INFO_STATE = 1,
  AMD_DBGAPI_WAVE_INFO_STOP_REASON = 2,
  AMD_DBGAPI_WAVE_INFO_DISPATCH = 5,
  AMD_DBGAPI_WAVE_INFO_ARCHITECTURE = 9,
  AMD_DBGAPI_WAVE_INFO_PC = 10,
  AMD_DBGAPI_WAVE_INFO_EXEC_MASK = 11,
  AMD_DBGAPI_WAVE_INFO_WORKGROUP_COORD = 12,
  AMD_DBGAPI_WAVE_INFO_WAVE_NUMBER_IN_WORKGROUP = 13,
  AMD_DBGAPI_WAVE_INFO_LANE_COUNT = 14,
} amd_dbgapi_wave_info_t;

typedef enum {
  AMD_DBGAPI_WAVE_STOP_REASON_BREAKPOINT = 0x1,
  AMD_DBGAPI_WAVE_STOP_REASON_FP_INPUT_DENORMAL = 0x8,
  AMD_DBGAPI_WAVE_STOP_REASON_FP_DIVIDE_BY_0 = 0x10,
  AMD_DBGAPI_WAVE_STOP_REASON_FP_OVERFLOW = 0x20,
  AMD_DBGAPI_WAVE_STOP_REASON_FP_UNDERFLOW = 0x40,
  AMD_DBGAPI_WAVE_STOP_REASON_FP_INEXACT = 0x80,
  AMD_DBGAPI_WAVE_STOP_REASON_FP_INVALID_OPERATION = 0x100,
  AMD_DBGAPI_WAVE_STOP_REASON_INT_DIVIDE_BY_0 = 0x200,
  AMD_DBGAPI_WAVE_STOP_REASON_DEBUG_TRAP = 0x400,
  AMD_DBGAPI_WAVE_STOP_REASON_ASSERT_TRAP = 0x800,
  AMD_DBGAPI_WAVE_STOP_REASON_TRAP = 0x1000,
  AMD_DBGAPI_WAVE_STOP_REASON_MEMORY_VIOLATION = 0x2000,
  AMD_DBGAPI_WAVE_STOP_REASON_ADDRESS_ERROR = 0x4000,
  AMD_DBGAPI_WAVE_STOP_REASON_ILLEGAL_INSTRUCTION = 0x8000,
  AMD_DBGAPI_WAVE_STOP_REASON_ECC_ERROR = 0x10000,
  AMD_DBGAPI_WAVE_STOP_REASON_FATAL_HALT = 0x20000,
} amd_dbgapi_wave_stop_reasons_t;

typedef enum {
  AMD_DBGAPI_EXCEPTION_NONE = 0,
  AMD_DBGAPI_EXCEPTION_WAVE_ABORT = 0x1,
  AMD_DBGAPI_EXCEPTION_WAVE_TRAP = 0x2,
  AMD_DBGAPI_EXCEPTION_WAVE_MATH_ERROR = 0x4,
  AMD_DBGAPI_EXCEPTION_WAVE_ILLEGAL_INSTRUCTION = 0x8,
  AMD_DBGAPI_EXCEPTION_WAVE_MEMORY_VIOLATION = 0x10,
  AMD_DBGAPI_EXCEPTION_WAVE_ADDRESS_ERROR = 0x20,
} amd_dbgapi_exceptions_t;

typedef enum {
  AMD_DBGAPI_EVENT_KIND_NONE = 0,
  AMD_DBGAPI_EVENT_KIND_WAVE_STOP = 1,
  AMD_DBGAPI_EVENT_KIND_RUNTIME = 5,
} amd_dbgapi_event_kind_t;

typedef enum {
  AMD_DBGAPI_DISPATCH_INFO_WORKGROUP_SIZES = 10,
  AMD_DBGAPI_DISPATCH_INFO_GRID_SIZES = 11,
  AMD_DBGAPI_DISPATCH_INFO_KERNEL_CODE_ENTRY_ADDRESS = 16,
} amd_dbgapi_dispatch_info_t;

typedef enum { AMD_DBGAPI_WAVE_STATE_RUN = 1, AMD_DBGAPI_WAVE_STATE_STOP = 3 } amd_dbgapi_wave_state_t;
typedef enum { AMD_DBGAPI_EVENT_INFO_RUNTIME_STATE = 6 } amd_dbgapi_event_info_t;
typedef enum {
  AMD_DBGAPI_RUNTIME_STATE_LOADED_SUCCESS = 1,
  AMD_DBGAPI_RUNTIME_STATE_UNLOADED = 2
} amd_dbgapi_runtime_state_t;
typedef enum {
  AMD_DBGAPI_REGISTER_INFO_NAME = 2,
  AMD_DBGAPI_REGISTER_INFO_SIZE = 3
} amd_dbgapi_register_info_t;
typedef enum { AMD_DBGAPI_RESUME_MODE_NORMAL = 0 } amd_dbgapi_resume_mode_t;
typedef enum { AMD_DBGAPI_PROGRESS_NORMAL = 0, AMD_DBGAPI_PROGRESS_NO_FORWARD = 1 } amd_dbgapi_progress_t;
typedef enum {
  AMD_DBGAPI_WAVE_CREATION_NORMAL = 0,
  AMD_DBGAPI_WAVE_CREATION_STOP = 1
} amd_dbgapi_wave_creation_t;
typedef enum { AMD_DBGAPI_MEMORY_PRECISION_PRECISE = 1 } amd_dbgapi_memory_precision_t;
typedef enum { AMD_DBGAPI_CLIENT_PROCESS_INFO_OS_PID = 1 } amd_dbgapi_client_process_info_t;
typedef enum { AMD_DBGAPI_CHANGED_NO = 0 } amd_dbgapi_changed_t;
typedef enum { AMD_DBGAPI_LOG_LEVEL_NONE = 0 } amd_dbgapi_log_level_t;

typedef struct {
  uint64_t handle;
} amd_dbgapi_process_id_t;
typedef struct {
  uint64_t handle;
} amd_dbgapi_event_id_t;
typedef struct {
  uint64_t handle;
} amd_dbgapi_wave_id_t;
typedef struct {
  uint64_t handle;
} amd_dbgapi_dispatch_id_t;
typedef struct {
  uint64_t handle;
} amd_dbgapi_register_id_t;
typedef struct {
  uint64_t handle;
} amd_dbgapi_architecture_id_t;
typedef struct {
  uint64_t handle;
} amd_dbgapi_address_space_id_t;
typedef struct {
  uint64_t handle;
} amd_dbgapi_breakpoint_id_t;

typedef struct amd_dbgapi_client_process_s* amd_dbgapi_client_process_id_t;
typedef void* (*callback_allocate_t)(size_t);
typedef void (*callback_deallocate_t)(void*);
typedef amd_dbgapi_status_t (*callback_process_info_t)(amd_dbgapi_client_process_id_t,
                                                       amd_dbgapi_client_process_info_t, size_t, void*);
typedef amd_dbgapi_status_t (*callback_insert_t)(amd_dbgapi_client_process_id_t, uint64_t,
                                                 amd_dbgapi_breakpoint_id_t);
typedef amd_dbgapi_status_t (*callback_remove_t)(amd_dbgapi_client_process_id_t, amd_dbgapi_breakpoint_id_t);
typedef amd_dbgapi_status_t (*callback_transfer_t)(amd_dbgapi_client_process_id_t, uint64_t, uint64_t*, void*,
                                                   const void*);
typedef void (*callback_log_t)(amd_dbgapi_log_level_t, const char*);

typedef struct {
  callback_allocate_t allocate_memory;
  callback_deallocate_t deallocate_memory;
  callback_process_info_t client_process_get_info;
  callback_insert_t insert_breakpoint;
  callback_remove_t remove_breakpoint;
  callback_transfer_t xfer_global_memory;
  callback_log_t log_message;
} amd_dbgapi_callbacks_t;

typedef enum { HSA_STATUS_SUCCESS = 0, HSA_STATUS_ERROR = 0x1000 } hsa_status_t;
typedef enum { HSA_AMD_GPU_MEMORY_FAULT_EVENT = 0, HSA_AMD_GPU_HW_EXCEPTION_EVENT = 1 } hsa_amd_event_type_t;

typedef enum {
  HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT = 0x1,
  HSA_AMD_MEMORY_FAULT_READ_ONLY = 0x2,
  HSA_AMD_MEMORY_FAULT_NX = 0x4,
  HSA_AMD_MEMORY_FAULT_HOST_ONLY = 0x8,
  HSA_AMD_MEMORY_FAULT_DRAMECC = 0x10,
  HSA_AMD_MEMORY_FAULT_SRAMECC = 0x40,
} hsa_amd_memory_fault_reason_t;

typedef struct {
  uint64_t unused_1;
  uint64_t virtual_address;
  uint32_t fault_reason_mask;
} hsa_amd_gpu_memory_fault_info_t;

typedef struct {
  hsa_amd_event_type_t event_type;
  hsa_amd_gpu_memory_fault_info_t memory_fault;
  uint8_t unused[0];
} hsa_amd_event_t;

typedef hsa_status_t (*hsa_amd_system_event_callback_t)(const hsa_amd_event_t*, void*);

extern "C" {
hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t, void*);

void amd_dbgapi_get_version(uint32_t*, uint32_t*, uint32_t*);
amd_dbgapi_status_t amd_dbgapi_initialize(amd_dbgapi_callbacks_t*);
amd_dbgapi_status_t amd_dbgapi_process_attach(amd_dbgapi_client_process_id_t, amd_dbgapi_process_id_t*);
amd_dbgapi_status_t amd_dbgapi_process_detach(amd_dbgapi_process_id_t);
amd_dbgapi_status_t amd_dbgapi_process_next_pending_event(amd_dbgapi_process_id_t, amd_dbgapi_event_id_t*,
                                                          amd_dbgapi_event_kind_t*);
amd_dbgapi_status_t amd_dbgapi_event_get_info(amd_dbgapi_event_id_t, amd_dbgapi_event_info_t, size_t, void*);
amd_dbgapi_status_t amd_dbgapi_event_processed(amd_dbgapi_event_id_t);
amd_dbgapi_status_t amd_dbgapi_process_set_progress(amd_dbgapi_process_id_t, amd_dbgapi_progress_t);
amd_dbgapi_status_t amd_dbgapi_process_set_wave_creation(amd_dbgapi_process_id_t, amd_dbgapi_wave_creation_t);
amd_dbgapi_status_t amd_dbgapi_set_memory_precision(amd_dbgapi_process_id_t, amd_dbgapi_memory_precision_t);
amd_dbgapi_status_t amd_dbgapi_process_wave_list(amd_dbgapi_process_id_t, size_t*, amd_dbgapi_wave_id_t**,
                                                 amd_dbgapi_changed_t*);
amd_dbgapi_status_t amd_dbgapi_wave_get_info(amd_dbgapi_wave_id_t, amd_dbgapi_wave_info_t, size_t, void*);
amd_dbgapi_status_t amd_dbgapi_wave_stop(amd_dbgapi_wave_id_t);
amd_dbgapi_status_t amd_dbgapi_wave_resume(amd_dbgapi_wave_id_t, amd_dbgapi_resume_mode_t,
                                           amd_dbgapi_exceptions_t);
amd_dbgapi_status_t amd_dbgapi_dispatch_get_info(amd_dbgapi_dispatch_id_t, amd_dbgapi_dispatch_info_t, size_t,
                                                 void*);
amd_dbgapi_status_t amd_dbgapi_wave_register_list(amd_dbgapi_wave_id_t, size_t*, amd_dbgapi_register_id_t**);
amd_dbgapi_status_t amd_dbgapi_register_get_info(amd_dbgapi_register_id_t, amd_dbgapi_register_info_t, size_t,
                                                 void*);
amd_dbgapi_status_t amd_dbgapi_read_register(amd_dbgapi_wave_id_t, amd_dbgapi_register_id_t, uint64_t,
                                             uint64_t, void*);
amd_dbgapi_status_t amd_dbgapi_dwarf_address_space_to_address_space(amd_dbgapi_architecture_id_t, uint64_t,
                                                                    amd_dbgapi_address_space_id_t*);
amd_dbgapi_status_t amd_dbgapi_read_memory(amd_dbgapi_process_id_t, amd_dbgapi_wave_id_t, uint32_t,
                                           amd_dbgapi_address_space_id_t, uint64_t, uint64_t*, void*);
}
