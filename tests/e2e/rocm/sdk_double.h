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

}  // namespace sdk_double
