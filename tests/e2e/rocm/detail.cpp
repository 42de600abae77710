// The double's PC samples, counters and thread traces.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "probes/rocm/detail/calls.hpp"
#include "sdk_double.h"

namespace sdk_double {
namespace {

using Dispatch = rocprofiler_buffer_tracing_kernel_dispatch_record_t;

constexpr auto kSuccess = ROCPROFILER_STATUS_SUCCESS;
constexpr auto kError = ROCPROFILER_STATUS_ERROR;
constexpr size_t kRegistersInBlock = 4;
constexpr unsigned kInstanceBits = 16;

struct Config {
  uint64_t agent;
  std::set<uint64_t> counters;
};

struct Meter {
  uint64_t agent;
  rocprofiler_device_counting_service_cb_t on_start;
  void* data;
  uint64_t config = 0;
};

struct Tracing {
  uint64_t context;
  std::map<int, uint64_t> parameters;
  rocprofiler_thread_trace_dispatch_callback_t on_dispatch;
  rocprofiler_thread_trace_shader_data_callback_t on_trace;
};

struct Details {
  std::recursive_mutex lock;
  std::vector<Counter> counters;
  std::map<uint64_t, Config> configs;
  uint64_t last_config = 0;
  uint64_t context = 0;                                          // that samples or counts dispatches
  std::map<uint64_t, rocprofiler_pc_sampling_method_t> methods;  // by agent
  rocprofiler_dispatch_counting_service_cb_t on_dispatch = nullptr;
  rocprofiler_dispatch_counting_record_cb_t on_counted = nullptr;
  std::map<uint64_t, Meter> meters;      // by context
  std::map<uint64_t, Tracing> tracings;  // by agent
  std::atomic<uint64_t> dispatches = 0;
  std::atomic<uint64_t> readings = 0;
};

Details& details = *new Details;
thread_local std::vector<Samples> next_samples;
thread_local std::string next_trace;

rocprofiler_status_t unless_denied() {
  const rocprofiler_status_t status = configuring();
  return getenv("SDK_DENIES") != nullptr ? kError : status;
}

template <class Record>
void add_sample(uint32_t kind, Record record, const Samples& samples, const Dispatch& dispatch) {
  record.pc = {samples.code, samples.address};
  record.correlation_id = {dispatch.correlation_id.internal, dispatch.correlation_id.external};
  for (uint64_t count = 0; count < samples.count; ++count)
    add_pc_record(kind, {reinterpret_cast<const char*>(&record), sizeof record});
}

void sample(const Dispatch& dispatch) {
  const auto method = details.methods.find(dispatch.dispatch_info.agent_id.handle);
  if (method == details.methods.end() || !is_started(details.context)) return;
  for (const Samples& samples : next_samples) {
    if (method->second == ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP) {
      add_sample(ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE,
                 rocprofiler_pc_sampling_record_host_trap_v0_t{}, samples, dispatch);
      continue;
    }
    rocprofiler_pc_sampling_record_stochastic_v0_t record{};
    record.wave_issued = samples.reason == Samples::kIssued ? 1 : 0;
    record.snapshot.reason_not_issued = samples.reason & 15;
    add_sample(samples.reason == Samples::kInvalid ? ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE
                                                   : ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE,
               record, samples, dispatch);
  }
}

std::vector<rocprofiler_counter_record_t> records_of(uint64_t config, uint64_t agent, uint64_t factor) {
  const std::lock_guard locked(details.lock);
  require(details.configs.contains(config) && details.configs[config].agent == agent,
          "a configuration exists, and is the agent's");
  std::vector<rocprofiler_counter_record_t> records;
  for (const uint64_t id : details.configs[config].counters) {
    for (uint64_t instance = 0; instance < details.counters[id].instances; ++instance)
      records.push_back(
          {id << kInstanceBits | instance, static_cast<double>(details.counters[id].value * factor)});
  }
  return records;
}

// Each instance counts its value for each nanosecond.
void count(const Dispatch& dispatch) {
  if (details.on_dispatch == nullptr || !is_started(details.context)) return;
  rocprofiler_dispatch_counting_service_data_t data{};
  data.correlation_id = {dispatch.correlation_id.internal, dispatch.correlation_id.external};
  data.dispatch_info = dispatch.dispatch_info;
  rocprofiler_counter_config_id_t config{};
  rocprofiler_user_data_t user{};
  details.on_dispatch(data, &config, &user, nullptr);
  if (config.handle == 0) return;
  data.start_timestamp = dispatch.start_timestamp;
  data.end_timestamp = dispatch.end_timestamp;
  auto records = records_of(config.handle, data.dispatch_info.agent_id.handle,
                            data.end_timestamp - data.start_timestamp);
  std::thread(details.on_counted, data, records.data(), records.size(), user, nullptr).join();
}

// SDK_TRACE_FORM chooses the parameters of a later release.
void give_trace(void* callback, uint64_t agent, int64_t engine, const std::string& bytes, uint64_t user) {
  constexpr int kEndOfFullBuffer = 3;
  struct Whole {
    const char* bytes;
    uint64_t size, engine, agent;
  };
  const char* form = getenv("SDK_TRACE_FORM");
  const auto call = [callback](auto... arguments) {
    reinterpret_cast<void (*)(decltype(arguments)...)>(callback)(arguments...);
  };
  if (form == nullptr) return call(agent, engine, bytes.data(), bytes.size(), user);
  if (std::strcmp(form, "flags") == 0)
    return call(agent, engine, bytes.data(), bytes.size(), kEndOfFullBuffer, user);
  call(Whole{bytes.data(), bytes.size(), static_cast<uint64_t>(engine), agent}, user);
}

void trace(const Dispatch& dispatch) {
  const rocprofiler_kernel_dispatch_info_t& info = dispatch.dispatch_info;
  const uint64_t number = ++details.dispatches;
  const auto found = details.tracings.find(info.agent_id.handle);
  if (found == details.tracings.end() || !is_started(found->second.context)) return;
  const Tracing& tracing = found->second;
  rocprofiler_user_data_t user{};
  if (tracing.on_dispatch(info.agent_id, info.queue_id, {dispatch.correlation_id.internal}, info.kernel_id,
                          number, nullptr, &user) == ROCPROFILER_THREAD_TRACE_CONTROL_NONE)
    return;
  for (int64_t engine = 0; engine < 32; ++engine) {
    if ((tracing.parameters.at(ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK) >> engine & 1) != 0)
      std::thread(give_trace, reinterpret_cast<void*>(tracing.on_trace), info.agent_id.handle, engine,
                  next_trace, user.value)
          .join();
  }
}

}  // namespace

void add_counter(const Counter& counter) {
  details.counters.push_back(counter);
}

void add_samples(const Samples& samples) {
  next_samples.push_back(samples);
}

void set_trace(const std::string& bytes) {
  next_trace = bytes;
}

uint64_t device_readings() {
  return details.readings;
}

void measure(const Dispatch& dispatch) {
  sample(dispatch);
  next_samples.clear();
  count(dispatch);
  trace(dispatch);
}

void start_counting(uint64_t context) {
  const auto meter = details.meters.find(context);
  if (meter == details.meters.end()) return;
  require(!is_started(context), "a context that counts is stopped before it starts again");
  const auto set_config = [](rocprofiler_context_id_t which, rocprofiler_counter_config_id_t config) {
    details.meters.at(which.handle).config = config.handle;
    return kSuccess;
  };
  meter->second.on_start({context}, {meter->second.agent}, set_config, meter->second.data);
}

}  // namespace sdk_double

using namespace sdk_double;

// The parameters go by their types.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

const char* rocprofiler_get_status_string(rocprofiler_status_t) {
  return "the double refuses";
}

// From gfx942 a GPU has both methods, and RDNA has none.
rocprofiler_status_t rocprofiler_query_pc_sampling_agent_configurations(
    rocprofiler_agent_id_t agent, rocprofiler_available_pc_sampling_configurations_cb_t callback,
    void* data) {
  if (getenv("ROCPROFILER_PC_SAMPLING_BETA_ENABLED") == nullptr) return kError;
  const rocprofiler_pc_sampling_configuration_t offers[] = {
      {0, ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP, ROCPROFILER_PC_SAMPLING_UNIT_TIME, 1, SIZE_MAX, 0},
      {0, ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC, ROCPROFILER_PC_SAMPLING_UNIT_CYCLES, 256, 1U << 31, 1}};
  const uint32_t target = find_agent(agent.handle).gfx_target_version;
  return callback(offers, target >= 100000 ? 0 : target >= 90402 ? 2 : 1, data);
}

rocprofiler_status_t rocprofiler_configure_pc_sampling_service(
    rocprofiler_context_id_t context, rocprofiler_agent_id_t agent, rocprofiler_pc_sampling_method_t method,
    rocprofiler_pc_sampling_unit_t unit, uint64_t interval, rocprofiler_buffer_id_t buffer, int) {
  if (unless_denied() != kSuccess) return kError;
  require(is_pc_buffer_of(buffer, context), "the buffer is of the context that samples");
  require(details.methods.emplace(agent.handle, method).second, "an agent is configured once");
  details.context = context.handle;
  std::printf("sampling every %lu %s\n", interval,
              unit == ROCPROFILER_PC_SAMPLING_UNIT_TIME ? "us" : "cycles");
  return kSuccess;
}

rocprofiler_status_t rocprofiler_iterate_agent_supported_counters(
    rocprofiler_agent_id_t agent, rocprofiler_available_counters_cb_t callback, void* data) {
  std::vector<rocprofiler_counter_id_t> ids(details.counters.size());
  for (size_t id = 0; id < ids.size(); ++id) ids[id].handle = id;
  return callback(agent, ids.data(), ids.size(), data);
}

rocprofiler_status_t rocprofiler_query_counter_info(rocprofiler_counter_id_t id,
                                                    rocprofiler_counter_info_version_id_t version,
                                                    void* info) {
  require(version == ROCPROFILER_COUNTER_INFO_VERSION_0, "the version says how large the answer is");
  const Counter& counter = details.counters.at(id.handle);
  *static_cast<rocprofiler_counter_info_v0_t*>(info) = {id, counter.name.c_str(),
                                                        counter.description.c_str()};
  return kSuccess;
}

rocprofiler_status_t rocprofiler_query_record_counter_id(uint64_t instance, rocprofiler_counter_id_t* id) {
  id->handle = instance >> kInstanceBits;
  return kSuccess;
}

rocprofiler_status_t rocprofiler_create_counter_config(rocprofiler_agent_id_t agent,
                                                       rocprofiler_counter_id_t* ids, size_t count,
                                                       rocprofiler_counter_config_id_t* id) {
  const std::lock_guard locked(details.lock);
  Config config = id->handle != 0 ? details.configs.at(id->handle) : Config{agent.handle};
  for (size_t index = 0; index < count; ++index) config.counters.insert(ids[index].handle);
  std::map<std::string, size_t> used;
  for (const uint64_t each : config.counters) {
    const Counter& counter = details.counters.at(each);
    if ((used[counter.block] += counter.registers) > kRegistersInBlock) return kError;
  }
  details.configs[id->handle = ++details.last_config] = config;
  return kSuccess;
}

rocprofiler_status_t rocprofiler_destroy_counter_config(rocprofiler_counter_config_id_t id) {
  const std::lock_guard locked(details.lock);
  require(details.configs.erase(id.handle) == 1, "only a live configuration is destroyed");
  return kSuccess;
}

rocprofiler_status_t rocprofiler_configure_callback_dispatch_counting_service(
    rocprofiler_context_id_t context, rocprofiler_dispatch_counting_service_cb_t on_dispatch, void*,
    rocprofiler_dispatch_counting_record_cb_t on_counted, void*) {
  if (unless_denied() != kSuccess) return kError;
  details.context = context.handle;
  details.on_dispatch = on_dispatch;
  details.on_counted = on_counted;
  return kSuccess;
}

rocprofiler_status_t rocprofiler_configure_device_counting_service(
    rocprofiler_context_id_t context, rocprofiler_buffer_id_t, rocprofiler_agent_id_t agent,
    rocprofiler_device_counting_service_cb_t on_start, void* data) {
  if (unless_denied() != kSuccess) return kError;
  details.meters[context.handle] = {agent.handle, on_start, data};
  return kSuccess;
}

rocprofiler_status_t rocprofiler_sample_device_counting_service(rocprofiler_context_id_t context,
                                                                rocprofiler_user_data_t,
                                                                rocprofiler_counter_flag_t,
                                                                rocprofiler_counter_record_t* out,
                                                                size_t* count) {
  require(is_started(context.handle), "only a started context is read");
  const Meter& meter = details.meters.at(context.handle);
  const auto records = records_of(meter.config, meter.agent, 1);
  if (std::exchange(*count, records.size()) < records.size()) return kError;
  std::copy(records.begin(), records.end(), out);
  ++details.readings;
  return kSuccess;
}

rocprofiler_status_t rocprofiler_configure_dispatch_thread_trace_service(
    rocprofiler_context_id_t context, rocprofiler_agent_id_t agent,
    rocprofiler_thread_trace_parameter_t* parameters, size_t count,
    rocprofiler_thread_trace_dispatch_callback_t on_dispatch,
    rocprofiler_thread_trace_shader_data_callback_t on_trace, void*) {
  if (unless_denied() != kSuccess) return kError;
  Tracing& tracing = details.tracings[agent.handle] = {context.handle, {}, on_dispatch, on_trace};
  for (size_t index = 0; index < count; ++index)
    tracing.parameters[parameters[index].type] = parameters[index].value;
  std::printf("tracing %s: unit %lu, SIMD %lu, %lu bytes\n", find_agent(agent.handle).name,
              tracing.parameters[ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU],
              tracing.parameters[ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT],
              tracing.parameters[ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE]);
  return kSuccess;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
