// A test double of rocprofiler-sdk. sdk.cpp is what tools see, and aborts when one breaks a rule of the real
// SDK. player.cpp makes things happen, as a script says.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "probes/rocm/releases.hpp"

namespace sdk_double {

void require(bool holds, const char* rule);
uint64_t now_ns();

// Before the tools are set up.
void add_agent(const rocprofiler_agent_v0_t& agent, uint32_t visibility);
void add_operation(uint32_t kind, const std::string& name);

int operation_number(uint32_t kind, const std::string& name);
bool is_wanted(uint32_t kind, int operation);
void call_back(uint32_t kind, int operation, rocprofiler_callback_phase_t phase, uint64_t correlation,
               void* payload);

// These ask the tool for the external correlation. A late record is complete only when the program ends.
void submit(rocprofiler_buffer_tracing_kernel_dispatch_record_t record, bool is_late);
void submit(rocprofiler_buffer_tracing_memory_copy_record_t record);
void drop(uint64_t count);

void play(const char* script);

// What detail.cpp needs of sdk.cpp.
rocprofiler_status_t configuring();
bool is_started(uint64_t context);
const rocprofiler_agent_v0_t& find_agent(uint64_t handle);
bool is_pc_buffer_of(rocprofiler_buffer_id_t buffer, rocprofiler_context_id_t context);
void add_pc_record(uint32_t kind, const std::string& bytes);

struct Counter {
  std::string name;
  std::string block;
  uint64_t registers;  // of its block's, that it takes
  uint64_t instances;
  uint64_t value;
  std::string description;
};

struct Samples {
  static constexpr uint64_t kIssued = 16;
  static constexpr uint64_t kInvalid = 17;

  uint64_t code;
  uint64_t address;
  uint64_t reason;  // the SDK's, or one of the above
  uint64_t count;
};

// In detail.cpp. Samples are of the thread's next dispatch, and a trace of all that follow.
void add_counter(const Counter& counter);
void add_samples(const Samples& samples);
void set_trace(const std::string& bytes);
uint64_t device_readings();
void measure(const rocprofiler_buffer_tracing_kernel_dispatch_record_t& dispatch);
void start_counting(uint64_t context);

}  // namespace sdk_double
