// The kinds of measurement, and what they share.
#pragma once

#include "probes/gpu/measurements.hpp"
#include "probes/gpu/plan.hpp"
#include "probes/rocm/agents.hpp"
#include "probes/rocm/detail.hpp"
#include "probes/rocm/detail/calls.hpp"
#include "probes/rocm/work.hpp"

namespace wavelens::rocm {

// NOLINTBEGIN(bugprone-dynamic-static-initializers): constinit rules that out
extern constinit gpu::Plan plan;
extern constinit gpu::Measurements measurements;
// NOLINTEND(bugprone-dynamic-static-initializers)

Detail set_up_pc_sampling();
Detail set_up_kernel_counters();
Detail set_up_device_counters();
Detail set_up_thread_trace();
Detail set_up_waves();

// Reports a failure as the reason for `loss`.
bool check(rocprofiler_status_t status, const char* loss, const char* remedy);
void report_refused_counter(void*, const char* cause, const char* remedy);

// On the thread that submits it, once for each dispatch: whether the plan chooses it.
bool is_chosen(const Kernel& kernel, const Gpu& device);

constexpr char kAccessRemedy[] =
    "Stop other profilers on the GPU, and check that rocprofv3 can measure it as this user.";

}  // namespace wavelens::rocm
