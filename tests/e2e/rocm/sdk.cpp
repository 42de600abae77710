#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>

#include "sdk_double.h"

namespace sdk_double {
namespace {

using namespace wavelens::rocm;
using Operation = rocprofiler_tracing_operation_t;

enum Stage { kLoaded, kInitializing, kRunning, kFinalizing, kFinalized };

constexpr uint64_t kPcBuffer = 78;  // the second that is made

struct Service {
  uint64_t context;
  std::vector<Operation> operations;
  rocprofiler_callback_tracing_cb_t callback;
  void* data;
};

struct Record {
  uint32_t kind;
  std::string bytes;
  bool is_sample = false;
};

struct State {
  uint32_t version = 0;
  std::atomic<Stage> stage = kLoaded;
  std::vector<const void*> agents;
  std::map<uint32_t, std::vector<std::string>> names;
  std::vector<rocprofiler_tool_configure_result_t> tools;
  uint64_t contexts = 0;
  std::atomic<bool> is_started[8] = {};
  std::map<uint32_t, Service> services;
  std::map<uint32_t, uint64_t> buffered;  // the context of each kind
  rocprofiler_external_correlation_id_request_cb_t request = nullptr;
  uint64_t requesting_context = 0;
  rocprofiler_buffer_tracing_cb_t on_records = nullptr;
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
  std::vector<Record> records;
  std::vector<Record> late_records;
  rocprofiler_buffer_tracing_cb_t on_samples = nullptr;
  uint64_t pc_context = 0;
  std::vector<Record> pc_records;
  std::atomic<uint64_t> dropped = 0;
};

State& state = *new State;  // threads outlive static objects
thread_local bool is_callback_thread = false;

void require_kind(uint32_t kind) {
  require(kind < (state.version < kRocm63   ? 14U
                  : state.version < kRocm64 ? 15U
                                            : 19U),
          "the kind must exist in this release");
}

template <class Record>
void call_with(const Service& service, uint32_t kind, int operation, rocprofiler_callback_phase_t phase,
               uint64_t correlation, void* payload) {
  Record record{};
  record.correlation_id.internal = correlation;
  record.kind = static_cast<rocprofiler_callback_tracing_kind_t>(kind);
  record.operation = operation;
  record.phase = phase;
  record.payload = payload;
  rocprofiler_user_data_t data{};
  errno = EDOM;
  reinterpret_cast<void (*)(Record, rocprofiler_user_data_t*, void*)>(service.callback)(record, &data,
                                                                                        service.data);
  require(errno == EDOM, "errno is the program's");
}

template <class Payload>
void add_record(uint32_t kind, Payload& payload, std::vector<Record>& list) {
  const auto context = state.buffered.find(kind);
  if (context == state.buffered.end() || !state.is_started[context->second]) return;
  if (state.request != nullptr && state.requesting_context == context->second) {
    rocprofiler_user_data_t external{};
    const auto request_kind = kind == ROCPROFILER_BUFFER_TRACING_MEMORY_COPY
                                  ? ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY
                                  : ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH;
    if (state.request(0, {context->second}, request_kind, 1, payload.correlation_id.internal, &external,
                      nullptr) == 0)
      payload.correlation_id.external = external;
  }
  pthread_mutex_lock(&state.lock);
  list.push_back({kind, {reinterpret_cast<const char*>(&payload), sizeof payload}});
  pthread_mutex_unlock(&state.lock);
}

// Records last only as long as the callback.
void* deliver(void* argument) {
  is_callback_thread = true;
  auto& records = *static_cast<std::vector<Record>*>(argument);
  std::vector<rocprofiler_record_header_t> headers(records.size());
  std::vector<rocprofiler_record_header_t*> pointers;
  for (size_t index = 0; index < records.size(); ++index) {
    headers[index].category = records[index].is_sample ? ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING
                                                       : ROCPROFILER_BUFFER_CATEGORY_TRACING;
    headers[index].kind = records[index].kind;
    headers[index].payload = records[index].bytes.data();
    pointers.push_back(&headers[index]);
  }
  const bool has_samples = records[0].is_sample;
  (has_samples ? state.on_samples : state.on_records)({}, {}, pointers.data(), pointers.size(), nullptr,
                                                      has_samples ? 0 : state.dropped.load());
  for (Record& record : records) std::fill(record.bytes.begin(), record.bytes.end(), '?');
  return nullptr;
}

// Where there is a colon, the real one ignores what follows the last.
std::vector<std::string> tool_paths() {
  const char* value = getenv("ROCP_TOOL_LIBRARIES");
  std::string list = value == nullptr ? "" : value;
  if (list.find(':') == std::string::npos) return {list};
  std::vector<std::string> paths;
  for (size_t colon = 0; (colon = list.find(':')) != std::string::npos; list.erase(0, colon + 1))
    paths.push_back(list.substr(0, colon));
  return paths;
}

void finalize() {
  state.stage = kFinalizing;
  pthread_mutex_lock(&state.lock);
  state.records.insert(state.records.end(), state.late_records.begin(), state.late_records.end());
  pthread_mutex_unlock(&state.lock);
  for (auto& is_started : state.is_started) is_started = false;
  for (const auto& tool : state.tools) tool.finalize(tool.tool_data);
  state.stage = kFinalized;
}

// All are found before any is called.
std::vector<void*> find_tools(void* forced) {
  std::vector<void*> found;
  const auto add = [&](void* configure) {
    if (configure != nullptr && std::count(found.begin(), found.end(), configure) == 0)
      found.push_back(configure);
  };
  add(forced);
  for (const std::string& path : tool_paths()) {
    if (path.empty()) continue;
    void* library = dlopen(path.c_str(), RTLD_LOCAL | RTLD_LAZY);
    require(library != nullptr, "each tool must load");
    void* configure = dlsym(library, "rocprofiler_configure");
    require(configure != nullptr, "each tool must have rocprofiler_configure");
    add(configure);
  }
  add(dlsym(RTLD_DEFAULT, "rocprofiler_configure"));
  return found;
}

void read_setup() {
  if (state.version != 0) return;
  state.version = static_cast<uint32_t>(std::stoul(getenv("SDK_VERSION")));
  play(getenv("SDK_SETUP"));
}

void initialize(void* forced) {
  read_setup();
  state.stage = kInitializing;
  atexit(finalize);
  for (void* configure : find_tools(forced)) {
    using Configure = rocprofiler_tool_configure_result_t* (*)(uint32_t, const char*, uint32_t, const void*);
    static const uint64_t kClient[3] = {};  // read-only, as a tool cannot know where the name goes
    if (const auto* tool = reinterpret_cast<Configure>(configure)(state.version, "", 0, kClient))
      state.tools.push_back(*tool);
  }
  for (const auto& tool : state.tools) tool.initialize(nullptr, tool.tool_data);
  state.stage = kRunning;
  dlerror();
}

}  // namespace

void require(bool holds, const char* rule) {
  if (holds) return;
  fprintf(stderr, "a rule of the SDK was broken: %s\n", rule);
  abort();
}

rocprofiler_status_t configuring() {
  require(state.stage == kInitializing, "services are set up only in the tool's initialize");
  const char* refuses = getenv("SDK_REFUSES");
  return refuses != nullptr ? ROCPROFILER_STATUS_ERROR : ROCPROFILER_STATUS_SUCCESS;
}

bool is_started(uint64_t context) {
  return state.is_started[context];
}

const rocprofiler_agent_v0_t& find_agent(uint64_t handle) {
  const auto found = std::find_if(state.agents.begin(), state.agents.end(), [&](const void* agent) {
    return static_cast<const rocprofiler_agent_v0_t*>(agent)->id.handle == handle;
  });
  require(found != state.agents.end(), "the agent must exist");
  return *static_cast<const rocprofiler_agent_v0_t*>(*found);
}

bool is_pc_buffer_of(rocprofiler_buffer_id_t buffer, rocprofiler_context_id_t context) {
  return buffer.handle == kPcBuffer && context.handle == state.pc_context;
}

void add_pc_record(uint32_t kind, const std::string& bytes) {
  pthread_mutex_lock(&state.lock);
  state.pc_records.push_back({kind, bytes, true});
  pthread_mutex_unlock(&state.lock);
}

// Far from any clock of the system's.
uint64_t now_ns() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return (now.tv_sec + 123456) * 1'000'000'000ULL + now.tv_nsec;
}

void add_agent(const rocprofiler_agent_v0_t& agent, uint32_t visibility) {
  char* bytes = new char[512]{};
  std::memcpy(bytes, &agent, sizeof agent);
  if (state.version >= kRocm64) std::memcpy(bytes + kAgentVisibilityOffset, &visibility, sizeof visibility);
  state.agents.push_back(bytes);
}

void add_operation(uint32_t kind, const std::string& name) {
  state.names[kind].push_back(name);
}

int operation_number(uint32_t kind, const std::string& name) {
  const std::vector<std::string>& names = state.names.at(kind);
  return static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
}

bool is_wanted(uint32_t kind, int operation) {
  const auto found = state.services.find(kind);
  if (found == state.services.end() || !state.is_started[found->second.context]) return false;
  const std::vector<Operation>& chosen = found->second.operations;
  return chosen.empty() || std::count(chosen.begin(), chosen.end(), operation) != 0;
}

void call_back(uint32_t kind, int operation, rocprofiler_callback_phase_t phase, uint64_t correlation,
               void* payload) {
  if (!is_wanted(kind, operation)) return;
#ifdef WAVELENS_HAS_ROCM
  const auto call = call_with<rocprofiler_callback_tracing_record_t>;
#else
  const auto call = state.version < kRocm70 ? call_with<CallbackRecord<Correlation6>>
                                            : call_with<CallbackRecord<Correlation7>>;
#endif
  call(state.services.at(kind), kind, operation, phase, correlation, payload);
}

void submit(rocprofiler_buffer_tracing_kernel_dispatch_record_t record, bool is_late) {
  add_record(ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, record,
             is_late ? state.late_records : state.records);
  measure(record);
}

void submit(rocprofiler_buffer_tracing_memory_copy_record_t record) {
  add_record(ROCPROFILER_BUFFER_TRACING_MEMORY_COPY, record, state.records);
}

void drop(uint64_t count) {
  state.dropped += count;
}

}  // namespace sdk_double

using namespace sdk_double;

// The parameters go by their types.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int rocprofiler_set_api_table(const char* name, uint64_t, uint64_t, void** tables, uint64_t) {
  if (state.stage == kLoaded) initialize(nullptr);
  if (std::strcmp(name, "hip") == 0) *static_cast<decltype(&play)*>(tables[0]) = play;
  return 0;
}

// The label keeps it apart from the declaration in the real headers.
int force_configure(void* configure) asm("rocprofiler_force_configure");
int force_configure(void* configure) {
  if (state.stage != kLoaded) return ROCPROFILER_STATUS_ERROR;
  setenv("ROCPROFILER_REGISTER_FORCE_LOAD", "1", 1);
  initialize(configure);
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_is_initialized(int* status) {
  *status = state.stage == kLoaded ? 0 : state.stage == kInitializing ? -1 : 1;
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_get_timestamp(uint64_t* time) {
  *time = now_ns();
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_query_available_agents(rocprofiler_agent_version_t version,
                                                        rocprofiler_query_available_agents_cb_t callback,
                                                        size_t size, void* data) {
  require(version == ROCPROFILER_AGENT_INFO_VERSION_0 && size <= 296,
          "an agent is no larger than in ROCm 6.3");
  read_setup();
  return callback(version, state.agents.data(), state.agents.size(), data);
}

rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t* context) {
  context->handle = ++state.contexts;
  return configuring();
}

rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t context) {
  require(context.handle - 1 < state.contexts && state.stage < kFinalizing, "only a live context starts");
  start_counting(context.handle);
  state.is_started[context.handle] = true;
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t context) {
  require(context.handle - 1 < state.contexts && state.stage != kFinalized, "only a live context stops");
  state.is_started[context.handle] = false;
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_create_buffer(rocprofiler_context_id_t context, size_t size,
                                               size_t watermark, rocprofiler_buffer_policy_t,
                                               rocprofiler_buffer_tracing_cb_t callback, void*,
                                               rocprofiler_buffer_id_t* buffer) {
  require(watermark <= size && buffer->handle == 0, "a buffer is new, and its watermark lies inside it");
  const bool is_second = state.on_records != nullptr;
  buffer->handle = is_second ? kPcBuffer : 77;
  (is_second ? state.on_samples : state.on_records) = callback;
  if (is_second) state.pc_context = context.handle;
  return configuring();
}

// Nothing is delivered without a flush, as no test reaches a watermark.
rocprofiler_status_t rocprofiler_flush_buffer(rocprofiler_buffer_id_t buffer) {
  require(buffer.handle == 77 || buffer.handle == kPcBuffer, "the buffer must exist");
  require(state.stage == kRunning || state.stage == kFinalizing, "a flush needs the SDK's threads");
  require(!is_callback_thread, "a flush from the buffer's callback never returns");
  std::vector<Record> records;
  pthread_mutex_lock(&state.flush_lock);
  pthread_mutex_lock(&state.lock);
  records.swap(buffer.handle == kPcBuffer ? state.pc_records : state.records);
  pthread_mutex_unlock(&state.lock);
  if (pthread_t thread{}; !records.empty() && pthread_create(&thread, nullptr, deliver, &records) == 0)
    pthread_join(thread, nullptr);
  pthread_mutex_unlock(&state.flush_lock);
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_configure_buffer_tracing_service(rocprofiler_context_id_t context,
                                                                  rocprofiler_buffer_tracing_kind_t kind,
                                                                  const Operation*, size_t,
                                                                  rocprofiler_buffer_id_t buffer) {
  require(buffer.handle == 77 && state.buffered.emplace(kind, context.handle).second,
          "a kind goes to one buffer, which exists");
  return configuring();
}

rocprofiler_status_t rocprofiler_configure_callback_tracing_service(
    rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind, const Operation* operations,
    size_t count, rocprofiler_callback_tracing_cb_t callback, void* data) {
  require_kind(kind);
  require(
      state.services.emplace(kind, Service{context.handle, {operations, operations + count}, callback, data})
          .second,
      "a kind has one callback");
  return configuring();
}

rocprofiler_status_t rocprofiler_configure_external_correlation_id_request_service(
    rocprofiler_context_id_t context, const rocprofiler_external_correlation_id_request_kind_t*, size_t,
    rocprofiler_external_correlation_id_request_cb_t callback, void*) {
  state.request = callback;
  state.requesting_context = context.handle;
  return configuring();
}

rocprofiler_status_t rocprofiler_iterate_callback_tracing_kind_operations(
    rocprofiler_callback_tracing_kind_t kind, rocprofiler_callback_tracing_kind_operation_cb_t callback,
    void* data) {
  require_kind(kind);
  const auto count = static_cast<Operation>(state.names[kind].size());
  for (Operation number = 0; number < count && callback(kind, number, data) == 0;) ++number;
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_query_callback_tracing_kind_operation_name(
    rocprofiler_callback_tracing_kind_t kind, Operation operation, const char** name, uint64_t*) {
  *name = state.names.at(kind).at(operation).c_str();
  return ROCPROFILER_STATUS_SUCCESS;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
