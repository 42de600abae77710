// It is both ROCdbgapi and HSA's events, for a GPU with one dispatch of WAVE_COUNT waves at WAVE_PC. They
// fault with STOP_REASON once the file FAULT_FILE is there, and are otherwise running. As the real ones do,
// it aborts when a fault is handed on, and when a rule is broken.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <vector>

#ifdef WAVELENS_HAS_ROCM
#include <amd-dbgapi/amd-dbgapi.h>
#include <hsa/hsa_ext_amd.h>
#else
#include "probes/rocm/fault_abi.h"
#endif

namespace {

struct Wave {
  enum { kRunning, kStopping, kStopped } state = kRunning;
  uint32_t reason = 0;
};

amd_dbgapi_callbacks_t client;
hsa_amd_system_event_callback_t on_event;
void* event_data;
auto& waves = *new std::vector<Wave>;
auto& events = *new std::deque<uint64_t>;  // the waves that have stopped, from 1
bool has_faulted, has_handed_on, is_held, is_creation_stopped;

uint64_t number(const char* variable) {
  return std::getenv(variable) == nullptr ? 0 : std::strtoull(std::getenv(variable), nullptr, 0);
}

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "the double's rule was broken: %s\n", rule);
  _exit(99);
}

template <class Value>
amd_dbgapi_status_t answer(size_t size, void* out, const Value& value) {
  require(size == sizeof value, "an answer has its own size");
  std::memcpy(out, &value, size);
  return AMD_DBGAPI_STATUS_SUCCESS;
}

template <class Id>
amd_dbgapi_status_t list(size_t length, size_t* count, Id** ids) {
  *ids = static_cast<Id*>(client.allocate_memory((*count = length) * sizeof(Id)));
  for (size_t i = 0; i < length; ++i) (*ids)[i].handle = i + 1;
  return AMD_DBGAPI_STATUS_SUCCESS;
}

void stop(uint64_t handle, uint32_t reason) {
  waves[handle - 1] = {Wave::kStopping, reason};
  events.push_back(handle);
}

constexpr const char* kRegisters[] = {"v0", "s0", "exec"};
constexpr uint64_t kRegisterBytes[] = {256, 4, 8};

}  // namespace

// clang-format off
#define ANSWER(function, parameters, ...) amd_dbgapi_status_t amd_dbgapi_##function parameters { __VA_ARGS__; return AMD_DBGAPI_STATUS_SUCCESS; }

extern "C" {

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback, void* data) {
  on_event = callback;
  event_data = data;
  return HSA_STATUS_SUCCESS;
}

// What HSA does when it learns of a memory fault.
void double_memory_fault() {
  hsa_amd_event_t event{HSA_AMD_GPU_MEMORY_FAULT_EVENT};
  event.memory_fault.virtual_address = number("FAULT_ADDRESS");
  event.memory_fault.fault_reason_mask = HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT;
  if (on_event != nullptr && on_event(&event, event_data) == HSA_STATUS_SUCCESS) _exit(0);
  std::abort();
}

void amd_dbgapi_get_version(uint32_t* major, uint32_t* minor, uint32_t*) { *major = 0; *minor = 77 - number("RELEASES_BACK"); }
ANSWER(initialize, (amd_dbgapi_callbacks_t* callbacks), client = *callbacks)
ANSWER(process_attach, (amd_dbgapi_client_process_id_t self, amd_dbgapi_process_id_t* process),
       pid_t pid = 0; pid_t copy = 0; uint64_t size = sizeof pid;
       client.client_process_get_info(self, AMD_DBGAPI_CLIENT_PROCESS_INFO_OS_PID, sizeof pid, &pid);
       client.xfer_global_memory(self, reinterpret_cast<uint64_t>(&pid), &size, &copy, nullptr);
       require(copy == getpid(), "the client tells its pid, and reads its memory");
       process->handle = 1; waves.resize(number("WAVE_COUNT")))
ANSWER(process_detach, (amd_dbgapi_process_id_t),
       require(!is_held && !is_creation_stopped && std::ranges::count(waves, Wave::kRunning, &Wave::state) == std::ssize(waves),
               "all goes on again"))
ANSWER(process_next_pending_event, (amd_dbgapi_process_id_t, amd_dbgapi_event_id_t* event, amd_dbgapi_event_kind_t* kind),
       if (!has_faulted && access(std::getenv("FAULT_FILE"), F_OK) == 0) {
         has_faulted = true;
         for (uint64_t wave = 1; wave <= waves.size(); ++wave) stop(wave, number("STOP_REASON"));
       }
       event->handle = events.empty() ? 0 : events.front();
       *kind = events.empty() ? AMD_DBGAPI_EVENT_KIND_NONE : AMD_DBGAPI_EVENT_KIND_WAVE_STOP;
       if (!events.empty()) events.pop_front())
ANSWER(event_get_info, (amd_dbgapi_event_id_t, amd_dbgapi_event_info_t, size_t, void*))
ANSWER(event_processed, (amd_dbgapi_event_id_t event), waves[event.handle - 1].state = Wave::kStopped)
ANSWER(process_set_progress, (amd_dbgapi_process_id_t, amd_dbgapi_progress_t progress),
       is_held = progress == AMD_DBGAPI_PROGRESS_NO_FORWARD;
       if (!is_held && has_handed_on) double_memory_fault())
ANSWER(process_set_wave_creation, (amd_dbgapi_process_id_t, amd_dbgapi_wave_creation_t creation),
       is_creation_stopped = creation == AMD_DBGAPI_WAVE_CREATION_STOP)
ANSWER(set_memory_precision, (amd_dbgapi_process_id_t, amd_dbgapi_memory_precision_t), dprintf(1, "precise memory\n"))
ANSWER(process_wave_list, (amd_dbgapi_process_id_t, size_t* count, amd_dbgapi_wave_id_t** ids, amd_dbgapi_changed_t*),
       list(waves.size(), count, ids))
ANSWER(wave_stop, (amd_dbgapi_wave_id_t wave), stop(wave.handle, 0))
ANSWER(wave_resume, (amd_dbgapi_wave_id_t id, amd_dbgapi_resume_mode_t, amd_dbgapi_exceptions_t exceptions),
       Wave& wave = waves[id.handle - 1];
       const bool is_violation = wave.reason == AMD_DBGAPI_WAVE_STOP_REASON_MEMORY_VIOLATION;
       require(wave.state == Wave::kStopped, "only a stopped wave is resumed");
       require(exceptions == (is_violation ? AMD_DBGAPI_EXCEPTION_WAVE_MEMORY_VIOLATION : AMD_DBGAPI_EXCEPTION_NONE),
               "a fault is handed on as it was");
       has_handed_on |= is_violation; wave = {})
ANSWER(wave_get_info, (amd_dbgapi_wave_id_t id, amd_dbgapi_wave_info_t question, size_t size, void* out),
       const Wave& wave = waves[id.handle - 1];
       const uint32_t block[] = {static_cast<uint32_t>(id.handle + 1), 0, 0};
       if (question == AMD_DBGAPI_WAVE_INFO_STATE)
         return answer(size, out, wave.state == Wave::kStopped ? AMD_DBGAPI_WAVE_STATE_STOP : AMD_DBGAPI_WAVE_STATE_RUN);
       require(wave.state == Wave::kStopped, "only a stopped wave is read");
       switch (question) {
         case AMD_DBGAPI_WAVE_INFO_STOP_REASON: return answer(size, out, wave.reason);
         case AMD_DBGAPI_WAVE_INFO_PC: return answer(size, out, number("WAVE_PC"));
         case AMD_DBGAPI_WAVE_INFO_EXEC_MASK: return answer(size, out, uint64_t{1} << 5);
         case AMD_DBGAPI_WAVE_INFO_WORKGROUP_COORD: return answer(size, out, block);
         case AMD_DBGAPI_WAVE_INFO_WAVE_NUMBER_IN_WORKGROUP: return answer(size, out, uint32_t{1});
         case AMD_DBGAPI_WAVE_INFO_LANE_COUNT: return answer(size, out, size_t{64});
         default: return answer(size, out, uint64_t{1});
       })
ANSWER(dispatch_get_info, (amd_dbgapi_dispatch_id_t, amd_dbgapi_dispatch_info_t question, size_t size, void* out),
       const uint16_t block[] = {16, 16, 1}; const uint32_t grid[] = {1 << 20, 16, 1};
       if (question == AMD_DBGAPI_DISPATCH_INFO_WORKGROUP_SIZES) return answer(size, out, block);
       if (question == AMD_DBGAPI_DISPATCH_INFO_GRID_SIZES) return answer(size, out, grid);
       answer(size, out, number("KERNEL_ENTRY")))
ANSWER(wave_register_list, (amd_dbgapi_wave_id_t, size_t* count, amd_dbgapi_register_id_t** ids), list(3, count, ids))
ANSWER(register_get_info, (amd_dbgapi_register_id_t id, amd_dbgapi_register_info_t question, size_t size, void* out),
       if (question == AMD_DBGAPI_REGISTER_INFO_SIZE) return answer(size, out, kRegisterBytes[id.handle - 1]);
       answer(size, out, std::strcpy(static_cast<char*>(client.allocate_memory(8)), kRegisters[id.handle - 1])))
ANSWER(read_register, (amd_dbgapi_wave_id_t, amd_dbgapi_register_id_t id, uint64_t, uint64_t size, void* out),
       std::memset(out, 0x11 * id.handle, size))
ANSWER(dwarf_address_space_to_address_space, (amd_dbgapi_architecture_id_t, uint64_t, amd_dbgapi_address_space_id_t*))
ANSWER(read_memory, (amd_dbgapi_process_id_t, amd_dbgapi_wave_id_t, uint32_t, amd_dbgapi_address_space_id_t, uint64_t,
                     uint64_t* size, void* out), std::memset(out, 0x5a, *size = 64))
}
// clang-format on
