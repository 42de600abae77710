#include "probes/rocm/detail/debugger.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cinttypes>
#include <cstdio>

#include "base/clock.hpp"
#include "probes/gpu/containers.hpp"
#include "probes/rocm/fault_abi.h"

#define WAVELENS_DEBUGGER_FUNCTIONS(X)    \
  X(get_version)                          \
  X(initialize)                           \
  X(process_attach)                       \
  X(process_detach)                       \
  X(process_next_pending_event)           \
  X(event_get_info)                       \
  X(event_processed)                      \
  X(process_set_progress)                 \
  X(process_set_wave_creation)            \
  X(set_memory_precision)                 \
  X(process_wave_list)                    \
  X(wave_get_info)                        \
  X(wave_stop)                            \
  X(wave_resume)                          \
  X(dispatch_get_info)                    \
  X(wave_register_list)                   \
  X(register_get_info)                    \
  X(read_register)                        \
  X(dwarf_address_space_to_address_space) \
  X(read_memory)

namespace wavelens::rocm {
namespace {

using Wave = amd_dbgapi_wave_id_t;

struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define WAVELENS_DECLARE(name) decltype(&amd_dbgapi_##name) name = nullptr;
  WAVELENS_DEBUGGER_FUNCTIONS(WAVELENS_DECLARE)
#undef WAVELENS_DECLARE
};

struct Reason {
  uint32_t bit;
  const char* name;
  uint32_t exception;  // that HSA would have been told of, had no debugger been there
};

#define WAVELENS_REASON(name, exception) \
  { AMD_DBGAPI_WAVE_STOP_REASON_##name, #name, AMD_DBGAPI_EXCEPTION_WAVE_##exception }
constexpr Reason kReasons[] = {WAVELENS_REASON(BREAKPOINT, TRAP),
                               WAVELENS_REASON(FP_INPUT_DENORMAL, MATH_ERROR),
                               WAVELENS_REASON(FP_DIVIDE_BY_0, MATH_ERROR),
                               WAVELENS_REASON(FP_OVERFLOW, MATH_ERROR),
                               WAVELENS_REASON(FP_UNDERFLOW, MATH_ERROR),
                               WAVELENS_REASON(FP_INEXACT, MATH_ERROR),
                               WAVELENS_REASON(FP_INVALID_OPERATION, MATH_ERROR),
                               WAVELENS_REASON(INT_DIVIDE_BY_0, MATH_ERROR),
                               WAVELENS_REASON(ASSERT_TRAP, TRAP),
                               WAVELENS_REASON(TRAP, TRAP),
                               WAVELENS_REASON(MEMORY_VIOLATION, MEMORY_VIOLATION),
                               WAVELENS_REASON(ADDRESS_ERROR, ADDRESS_ERROR),
                               WAVELENS_REASON(ILLEGAL_INSTRUCTION, ILLEGAL_INSTRUCTION),
                               WAVELENS_REASON(ECC_ERROR, ABORT),
                               WAVELENS_REASON(FATAL_HALT, ABORT)};
#undef WAVELENS_REASON

constinit Library api;
constinit WaveListener listener{};
constinit amd_dbgapi_process_id_t process{};

bool is_ok(amd_dbgapi_status_t status) {
  return status == AMD_DBGAPI_STATUS_SUCCESS;
}

template <class Value>
bool ask(Wave wave, amd_dbgapi_wave_info_t question, Value& value) {
  return is_ok(api.wave_get_info(wave, question, sizeof value, &value));
}

// Through /proc, which reaches pages that this process has not mapped for its own use.
amd_dbgapi_status_t transfer(amd_dbgapi_client_process_id_t, uint64_t address, uint64_t* size, void* into,
                             const void* from) {
  const int file = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
  const auto offset = static_cast<off_t>(address);
  const ssize_t done = into != nullptr ? pread(file, into, *size, offset) : pwrite(file, from, *size, offset);
  if (file >= 0) close(file);
  if (done >= 0) *size = done;
  return done >= 0 ? AMD_DBGAPI_STATUS_SUCCESS : AMD_DBGAPI_STATUS_ERROR;
}

amd_dbgapi_status_t tell_pid(amd_dbgapi_client_process_id_t, amd_dbgapi_client_process_info_t question,
                             size_t, void* value) {
  if (question != AMD_DBGAPI_CLIENT_PROCESS_INFO_OS_PID) return AMD_DBGAPI_STATUS_ERROR_NOT_AVAILABLE;
  *static_cast<pid_t*>(value) = getpid();
  return AMD_DBGAPI_STATUS_SUCCESS;
}

// Its one breakpoint is to learn of code objects, of which the SDK tells us.
constinit amd_dbgapi_callbacks_t callbacks{
    std::malloc,
    std::free,
    tell_pid,
    [](amd_dbgapi_client_process_id_t, uint64_t, amd_dbgapi_breakpoint_id_t) {
      return AMD_DBGAPI_STATUS_SUCCESS;
    },
    [](amd_dbgapi_client_process_id_t, amd_dbgapi_breakpoint_id_t) { return AMD_DBGAPI_STATUS_SUCCESS; },
    transfer,
    [](amd_dbgapi_log_level_t, const char*) {}};

struct News {
  bool has_stopped_wave = false;
  bool is_refused = false;
};

// A wave counts as stopped, and can be resumed, only once its event has been taken.
News take_events() {
  News news;
  amd_dbgapi_event_id_t event{};
  amd_dbgapi_event_kind_t kind{};
  while (is_ok(api.process_next_pending_event(process, &event, &kind)) && event.handle != 0) {
    uint32_t state = 0;
    if (kind == AMD_DBGAPI_EVENT_KIND_RUNTIME &&
        is_ok(api.event_get_info(event, AMD_DBGAPI_EVENT_INFO_RUNTIME_STATE, sizeof state, &state)))
      news.is_refused = state > AMD_DBGAPI_RUNTIME_STATE_UNLOADED;
    news.has_stopped_wave |= kind == AMD_DBGAPI_EVENT_KIND_WAVE_STOP;
    api.event_processed(event);
  }
  return news;
}

void for_each_wave(bool is_stopped, auto visit) {
  size_t count = 0;
  Wave* waves = nullptr;
  if (!is_ok(api.process_wave_list(process, &count, &waves, nullptr))) return;
  for (size_t i = 0; i < count; ++i) {
    uint32_t state = 0;
    if (ask(waves[i], AMD_DBGAPI_WAVE_INFO_STATE, state) &&
        (state == AMD_DBGAPI_WAVE_STATE_STOP) == is_stopped)
      visit(waves[i]);
  }
  std::free(waves);
}

// One that stops too late for this is resumed when its event comes.
void stop_all() {
  for_each_wave(false, [](Wave wave) { api.wave_stop(wave); });
  const int64_t deadline_ns = monotonic_ns() + 2 * kSecond;
  for (bool is_any_running = true; is_any_running && monotonic_ns() < deadline_ns;) {
    take_events();
    is_any_running = false;
    for_each_wave(false, [&](Wave) { is_any_running = true; });
    if (is_any_running) usleep(1000);
  }
}

// A debug trap does nothing where there is no debugger.
uint32_t faults_of(Wave wave) {
  uint32_t bits = 0;
  ask(wave, AMD_DBGAPI_WAVE_INFO_STOP_REASON, bits);
  return bits & ~uint32_t{AMD_DBGAPI_WAVE_STOP_REASON_DEBUG_TRAP};
}

// A reason of a later release must still end the program.
void resume(Wave wave) {
  const uint32_t bits = faults_of(wave);
  uint32_t exceptions = 0;
  for (const Reason& reason : kReasons) exceptions |= (bits & reason.bit) != 0 ? reason.exception : 0;
  if (bits != 0 && exceptions == 0) exceptions = AMD_DBGAPI_EXCEPTION_WAVE_ABORT;
  api.wave_resume(wave, AMD_DBGAPI_RESUME_MODE_NORMAL, static_cast<amd_dbgapi_exceptions_t>(exceptions));
}

// The last block of a grid may be smaller than the others.
void find_position(Wave wave, ring::FaultWave& record) {
  amd_dbgapi_dispatch_id_t dispatch{};
  const auto of_dispatch = [&](amd_dbgapi_dispatch_info_t question, auto& value) {
    return is_ok(api.dispatch_get_info(dispatch, question, sizeof value, &value));
  };
  if (!ask(wave, AMD_DBGAPI_WAVE_INFO_DISPATCH, dispatch)) return;
  of_dispatch(AMD_DBGAPI_DISPATCH_INFO_KERNEL_CODE_ENTRY_ADDRESS, record.kernel);
  uint32_t number = 0;
  size_t lanes = 0;
  uint16_t block[3] = {};
  uint32_t grid[3] = {};
  if (!ask(wave, AMD_DBGAPI_WAVE_INFO_WORKGROUP_COORD, record.block) || record.lanes == 0 ||
      !ask(wave, AMD_DBGAPI_WAVE_INFO_WAVE_NUMBER_IN_WORKGROUP, number) ||
      !ask(wave, AMD_DBGAPI_WAVE_INFO_LANE_COUNT, lanes) ||
      !of_dispatch(AMD_DBGAPI_DISPATCH_INFO_WORKGROUP_SIZES, block) ||
      !of_dispatch(AMD_DBGAPI_DISPATCH_INFO_GRID_SIZES, grid))
    return;
  auto thread = static_cast<uint32_t>(number * lanes + std::countr_zero(record.lanes));
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint32_t size =
        std::max(std::min<uint32_t>(block[axis], grid[axis] - record.block[axis] * block[axis]), 1U);
    record.thread[axis] = thread % size;
    thread /= size;
  }
}

const char* title_of(const char* name) {
  const bool is_numbered = name[0] != 0 && name[1] >= '0' && name[1] <= '9';
  if (is_numbered && name[0] == 's') return "scalar registers";
  return is_numbered && (name[0] == 'v' || name[0] == 'a') ? "vector registers" : "system registers";
}

void tell_register(Wave wave, amd_dbgapi_register_id_t id, std::string_view title) {
  char* name = nullptr;
  uint64_t size = 0;
  uint32_t words[64] = {};
  if (!is_ok(api.register_get_info(id, AMD_DBGAPI_REGISTER_INFO_NAME, sizeof name, &name))) return;
  if (title_of(name) == title &&
      is_ok(api.register_get_info(id, AMD_DBGAPI_REGISTER_INFO_SIZE, sizeof size, &size)) &&
      size <= sizeof words && is_ok(api.read_register(wave, id, 0, size, words))) {
    char line[1100];
    int length = std::snprintf(line, sizeof line, "%.40s:", name);
    if (size <= 8)
      length += std::snprintf(line + length, 20, " %0*" PRIx64, size == 8 ? 16 : 8,
                              uint64_t{words[1]} << 32 | words[0]);
    for (unsigned lane = 0; size > 8 && lane < size / 4; ++lane)
      length += std::snprintf(line + length, 16, " [%u] %08x", lane, words[lane]);
    line[length++] = '\n';
    listener.on_text(title, {line, static_cast<size_t>(length)});
  }
  std::free(name);
}

void tell_registers(Wave wave) {
  size_t count = 0;
  amd_dbgapi_register_id_t* ids = nullptr;
  if (!is_ok(api.wave_register_list(wave, &count, &ids))) return;
  for (const char* title : {"system registers", "scalar registers", "vector registers"}) {
    for (size_t i = 0; i < count; ++i) tell_register(wave, ids[i], title);
  }
  std::free(ids);
}

void tell_local_memory(Wave wave) {
  constexpr uint64_t kLocalSpace = 3;  // in AMD's DWARF
  constexpr uint64_t kMostBytes = 256 << 10;
  amd_dbgapi_architecture_id_t architecture{};
  amd_dbgapi_address_space_id_t space{};
  if (!ask(wave, AMD_DBGAPI_WAVE_INFO_ARCHITECTURE, architecture) ||
      !is_ok(api.dwarf_address_space_to_address_space(architecture, kLocalSpace, &space)))
    return;
  uint32_t words[512];
  for (uint64_t start = 0, size = sizeof words; size == sizeof words && start < kMostBytes; start += size) {
    if (!is_ok(api.read_memory(process, wave, 0, space, start, &size, words))) return;
    char text[sizeof words * 3];
    int length = 0;
    for (uint64_t i = 0; i < size / 4; ++i) {
      if (i % 8 == 0) length += std::snprintf(text + length, 12, "0x%04" PRIx64 ":", start + 4 * i);
      length +=
          std::snprintf(text + length, 12, " %08x%s", words[i], i % 8 == 7 || i + 1 == size / 4 ? "\n" : "");
    }
    listener.on_text("local memory", {text, static_cast<size_t>(length)});
  }
}

void tell_wave(Wave wave) {
  char names[256] = "";
  int length = 0;
  const uint32_t bits = faults_of(wave);
  for (const Reason& reason : kReasons) {
    if ((bits & reason.bit) != 0)
      length +=
          std::snprintf(names + length, sizeof names - length, "%s%s", length == 0 ? "" : "|", reason.name);
  }
  if (bits != 0 && length == 0) std::snprintf(names, sizeof names, "stop reason %#x", bits);
  ring::FaultWave record;
  ask(wave, AMD_DBGAPI_WAVE_INFO_PC, record.pc);
  ask(wave, AMD_DBGAPI_WAVE_INFO_EXEC_MASK, record.lanes);
  find_position(wave, record);
  if (!listener.on_wave(record, names)) return;
  tell_registers(wave);
  tell_local_memory(wave);
}

bool load(void* library) {
  bool is_whole = library != nullptr;
#define WAVELENS_FIND(name)                                                                                  \
  api.name = is_whole ? reinterpret_cast<decltype(api.name)>(dlsym(library, "amd_dbgapi_" #name)) : nullptr; \
  is_whole = api.name != nullptr;
  WAVELENS_DEBUGGER_FUNCTIONS(WAVELENS_FIND)
#undef WAVELENS_FIND
  uint32_t major = 0;
  uint32_t minor = 0;
  if (is_whole) api.get_version(&major, &minor, nullptr);
  return major == 0 && minor >= 76;
}

}  // namespace

bool attach_debugger(void* library, bool is_precise, const WaveListener& to_tell) {
  listener = to_tell;
  if (!load(library)) {
    listener.on_trouble(
        "the state of waves was not read, because there is no ROCdbgapi of 0.76 or a later 0.x",
        "Install rocm-dbgapi of the program's release of ROCm, and put it in LD_LIBRARY_PATH.");
    return false;
  }
  const bool is_attached =
      is_ok(api.initialize(&callbacks)) &&
      is_ok(api.process_attach(reinterpret_cast<amd_dbgapi_client_process_id_t>(&process), &process));
  if (!is_attached || take_events().is_refused) {
    if (is_attached) api.process_detach(process);
    listener.on_trouble("the state of waves was not read, because ROCdbgapi could not attach to the process",
                        "Run it under no other GPU debugger, and without the debug agent in HSA_TOOLS_LIB.");
    return false;
  }
  if (is_precise && !is_ok(api.set_memory_precision(process, AMD_DBGAPI_MEMORY_PRECISION_PRECISE))) {
    listener.on_trouble(
        "a GPU has no precise memory mode, so a wave may be past the instruction that faulted",
        "Look at the loads and stores just before it.");
  }
  return true;
}

void serve_debugger(bool wants_running) {
  if (!take_events().has_stopped_wave && !wants_running) return;
  api.process_set_wave_creation(process, AMD_DBGAPI_WAVE_CREATION_STOP);
  if (wants_running) stop_all();
  api.process_set_progress(process, AMD_DBGAPI_PROGRESS_NO_FORWARD);
  bool has_told = false;
  for_each_wave(true, [&](Wave wave) {
    if (!wants_running && faults_of(wave) == 0) return;
    tell_wave(wave);
    has_told = true;
  });
  if (has_told) listener.on_end();
  for_each_wave(true, resume);
  api.process_set_wave_creation(process, AMD_DBGAPI_WAVE_CREATION_NORMAL);
  api.process_set_progress(process, AMD_DBGAPI_PROGRESS_NORMAL);
}

void detach_debugger() {
  api.process_detach(process);
}

}  // namespace wavelens::rocm
