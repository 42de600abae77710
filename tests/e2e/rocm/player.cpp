// A script has a command on each line, with tabs between its fields. scripts.py writes them.

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>
#include <wavelens/wavelens.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>

#include "sdk_double.h"

namespace sdk_double {
namespace {

constexpr auto kEnter = ROCPROFILER_CALLBACK_PHASE_ENTER;
constexpr auto kExit = ROCPROFILER_CALLBACK_PHASE_EXIT;

std::atomic<uint64_t> last_correlation;
// For HSA's answers.
rocprofiler_agent_v0_t agents[128];  // by handle
thread_local uint64_t last_address;
thread_local uint64_t last_owner;
uint64_t last_code;  // the code object that later symbols are in

// Empty at the end of the file, and at the end of a call.
class Line {
 public:
  explicit Line(FILE* file) {
    size_t size = 0;
    if (getline(&bytes_, &size, file) > 0) rest_ = bytes_;
  }
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;
  ~Line() { free(bytes_); }

  const char* text() { return rest_ == nullptr ? "" : strsep(&rest_, "\t\n"); }
  uint64_t number() { return strtoull(text(), nullptr, 0); }
  uint32_t small() { return static_cast<uint32_t>(number()); }

 private:
  char* bytes_ = nullptr;
  char* rest_ = nullptr;
};

void play_block(FILE* file, uint64_t correlation);

void around(uint32_t kind, int operation, uint64_t correlation, void* payload) {
  call_back(kind, operation, kEnter, correlation, payload);
  call_back(kind, operation, kExit, correlation, payload);
}

void agent(Line& line) {
  rocprofiler_agent_v0_t agent{};
  agent.id.handle = line.number();
  agent.type = line.number() != 0 ? ROCPROFILER_AGENT_TYPE_GPU : ROCPROFILER_AGENT_TYPE_CPU;
  for (uint32_t* field : {&agent.domain, &agent.location_id, &agent.gfx_target_version, &agent.lds_size_in_kb,
                          &agent.wave_front_size, &agent.simd_per_cu, &agent.max_waves_per_cu})
    *field = line.small();
  agent.name = agent.product_name = strdup(line.text());
  agents[agent.id.handle] = agent;
  add_agent(agent, line.small());
}

// Only a call that a tool wants gets a number. An argument of &N points to where the call stores N.
void call(Line& line, FILE* file, uint64_t outer) {
  const uint32_t kind = line.small();
  const int operation = operation_number(kind, line.text());
  const uint64_t correlation = is_wanted(kind, operation) ? ++last_correlation : outer;
  uint64_t result = 0;
  uint64_t stored = 0;
  uint64_t payload[24] = {sizeof payload};
  for (size_t index = 1; index < std::size(payload); ++index) {
    const char* text = line.text();
    if (*text == '&') result = strtoull(text + 1, nullptr, 0);
    payload[index] = *text == '&' ? reinterpret_cast<uint64_t>(&stored) : strtoull(text, nullptr, 0);
  }
  call_back(kind, operation, kEnter, correlation, payload);
  play_block(file, correlation);
  stored = result;
  call_back(kind, operation, kExit, correlation, payload);
}

void marker(Line& line) {
  const uint32_t kind = line.small();
  const auto operation = static_cast<int>(line.number());
  const uint64_t range = line.number();
  rocprofiler_callback_tracing_marker_api_data_t data{};
  data.args.roctxMarkA.message = line.text();
  if (operation == ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop) data.args.roctxRangeStop.id = range;
  const uint64_t correlation = ++last_correlation;
  call_back(kind, operation, kEnter, correlation, &data);
  data.retval.roctx_range_id_t_retval = range;
  call_back(kind, operation, kExit, correlation, &data);
}

// It is unloaded at once, which its work must outlive.
void symbol(Line& line) {
  rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t data{};
  data.kernel_id = line.number();
  data.code_object_id = last_code;
  for (uint32_t* field : {&data.arch_vgpr_count, &data.accum_vgpr_count, &data.sgpr_count})
    *field = line.small();
  std::string name = line.text() + std::string(".kd");
  data.kernel_name = name.c_str();
  around(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, 0,
         &data);
  name.assign(name.size(), '?');
}

void code_object(Line& line) {
  rocprofiler_callback_tracing_code_object_load_data_t data{};
  data.rocp_agent.handle = line.number();
  data.load_size = line.number();
  data.uri = line.text();
  around(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, ROCPROFILER_CODE_OBJECT_LOAD, 0, &data);
}

std::string content_of(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// It is in memory, or at an offset in a file. Neither outlasts the loading.
void code(Line& line) {
  rocprofiler_callback_tracing_code_object_load_data_t data{};
  data.code_object_id = last_code = line.number();
  data.rocp_agent.handle = line.number();
  const std::string path = line.text();
  const uint64_t offset = line.number();
  std::string bytes = content_of(path.c_str());
  data.load_delta = static_cast<int64_t>(data.load_base = line.number());
  data.load_size = data.load_base == 0 ? 0 : 1 << 20;
  const std::string uri = "file://" + path + "#offset=" + std::to_string(offset) +
                          "&size=" + std::to_string(bytes.size() - offset);
  const int file = open(path.c_str(), O_RDONLY);
  data.uri = uri.c_str();
  data.storage_type =
      offset == 0 ? ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY : ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE;
  data.memory_base = offset == 0 ? reinterpret_cast<uint64_t>(bytes.data()) : static_cast<uint64_t>(file);
  data.memory_size = offset == 0 ? bytes.size() : 0;
  around(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, ROCPROFILER_CODE_OBJECT_LOAD, 0, &data);
  bytes.assign(bytes.size(), '?');
  close(file);
}

void obey_for_detail(const std::string& command, Line& line) {
  if (command == "code") code(line);
  if (command == "counter")
    add_counter({line.text(), line.text(), line.number(), line.number(), line.number(), line.text()});
  if (command == "samples") add_samples({line.number(), line.number(), line.number(), line.number()});
  if (command == "trace") set_trace(content_of(line.text()));
  if (command == "await_readings") {
    for (const uint64_t count = line.number(); device_readings() < count;) usleep(1000);
  }
}

template <class Record>
Record timed(Line& line, uint64_t correlation) {
  constexpr uint64_t kLatency = 5000;
  Record record{};
  record.correlation_id.internal = correlation != 0 ? correlation : ++last_correlation;
  record.start_timestamp = now_ns() + kLatency;
  record.end_timestamp = record.start_timestamp + line.number();
  return record;
}

void kernel(Line& line, uint64_t correlation) {
  auto record = timed<rocprofiler_buffer_tracing_kernel_dispatch_record_t>(line, correlation);
  rocprofiler_kernel_dispatch_info_t& info = record.dispatch_info;
  for (uint64_t* field : {&info.agent_id.handle, &info.queue_id.handle, &info.kernel_id})
    *field = line.number();
  for (uint32_t* field :
       {&info.group_segment_size, &info.private_segment_size, &info.workgroup_size.x, &info.workgroup_size.y,
        &info.workgroup_size.z, &info.grid_size.x, &info.grid_size.y, &info.grid_size.z})
    *field = line.small();
  rocprofiler_callback_tracing_kernel_dispatch_data_t data{.dispatch_info = info};
  around(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, correlation,
         &data);
  submit(record, line.number() != 0);
}

void copy(Line& line, uint64_t correlation) {
  auto record = timed<rocprofiler_buffer_tracing_memory_copy_record_t>(line, correlation);
  record.operation = static_cast<rocprofiler_memory_copy_operation_t>(line.number());
  for (uint64_t* field : {&record.src_agent_id.handle, &record.dst_agent_id.handle, &record.bytes})
    *field = line.number();
  submit(record);
}

// An allocation's address is known only at its exit.
void allocation(Line& line, uint64_t correlation) {
  using namespace wavelens::rocm;
  const auto operation = static_cast<int>(line.number());
  AllocationData data{};
  data.agent_id.handle = line.number();
  data.allocation_size = line.number();
  const uint64_t address = line.number();
  last_address = address;
  last_owner = data.agent_id.handle;
  data.address = operation == kFree ? address : 0;
  call_back(kAllocations, operation, kEnter, correlation, &data);
  data.address = address;
  call_back(kAllocations, operation, kExit, correlation, &data);
}

void scratch(Line& line, uint64_t correlation) {
  rocprofiler_callback_tracing_scratch_memory_data_t data{};
  data.agent_id.handle = line.number();
  data.queue_id.handle = line.number();
  data.args.alloc_end.size = line.number();
  around(ROCPROFILER_CALLBACK_TRACING_SCRATCH_MEMORY,
         data.args.alloc_end.size != 0 ? ROCPROFILER_SCRATCH_MEMORY_ALLOC : ROCPROFILER_SCRATCH_MEMORY_FREE,
         correlation, &data);
}

void operation(Line& line) {
  const uint32_t kind = line.small();
  add_operation(kind, line.text());
}

void obey(const std::string& command, Line& line, FILE* file, uint64_t correlation) {
  if (command == "agent") agent(line);
  if (command == "operation") operation(line);
  if (command == "call") call(line, file, correlation);
  if (command == "marker") marker(line);
  if (command == "symbol") symbol(line);
  if (command == "code_object") code_object(line);
  if (command == "kernel") kernel(line, correlation);
  if (command == "copy") copy(line, correlation);
  if (command == "allocation") allocation(line, correlation);
  if (command == "scratch") scratch(line, correlation);
  if (command == "drop") drop(line.number());
  if (command == "sleep") usleep(1000 * line.small());
  if (command == "resume") wavelens_resume();
  if (command == "touch") std::fclose(std::fopen(line.text(), "w"));
  if (command == "await") {
    for (const std::string path = line.text(); access(path.c_str(), F_OK) != 0;) usleep(1000);
  }
  if (command == "memory_fault") reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, "double_memory_fault"))();
  if (command == "kill") raise(SIGKILL);
  if (command == "_exit") _exit(0);
  obey_for_detail(command, line);
}

void play_block(FILE* file, uint64_t correlation) {
  while (true) {
    Line line(file);
    const std::string command = line.text();
    if (command.empty()) return;
    obey(command, line, file, correlation);
  }
}

}  // namespace

void play(const char* script) {
  FILE* file = fopen(script, "r");
  require(file != nullptr, "the script must exist");
  play_block(file, 0);
  fclose(file);
}

// The double is HSA's library too, and traces these like any call.
extern "C" int hsa_amd_pointer_info(uint64_t address, uint64_t* info, void*, void*, void*) {
  constexpr uint32_t kKind = ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API;
  uint64_t payload[16] = {};
  around(kKind, operation_number(kKind, "hsa_amd_pointer_info"), ++last_correlation, payload);
  require(static_cast<uint32_t>(info[0]) >= 48, "there must be room for the owner");
  if (address == last_address) info[0] |= uint64_t{1} << 32;
  info[5] = last_owner;
  return 0;
}

// A test of faults preloads the library that has the rest of HSA's events.
extern "C" int enrol(void* callback, void* data) asm("hsa_amd_register_system_event_handler");
extern "C" int enrol(void* callback, void* data) {
  const auto first =
      reinterpret_cast<decltype(&enrol)>(dlsym(RTLD_DEFAULT, "hsa_amd_register_system_event_handler"));
  return dlsym(RTLD_DEFAULT, "double_memory_fault") == nullptr ? 0 : first(callback, data);
}

extern "C" int hsa_agent_get_info(uint64_t agent, uint32_t attribute, uint32_t* value) {
  *value = attribute == 0xA006 ? agents[agent].location_id : agents[agent].domain;
  return 0;
}

}  // namespace sdk_double
