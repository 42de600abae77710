// Stall sampling, through the driver's metric streamer. All but the first do nothing unless it is on.
#pragma once

#include "probes/level_zero/probe.hpp"

namespace wavelens::level_zero {

// Turns it on if the user asked. The loader has not finished starting, so nothing of its is called.
void choose_stall_sampling(void* loader);
// Says what was asked for and cannot be given. The tracer has started.
void report_refused_detail();

// These are called under Exclusive. A GPU is sampled from its first module on.
void sample_module(ze_module_handle_t module, ze_context_handle_t context, ze_device_handle_t device);
void note_kernel_of(ze_module_handle_t module);
void read_stalls(bool is_final);
// In a child of fork, where the streamers are the parent's.
void forget_stalls();

void watch_sampled_modules();

}  // namespace wavelens::level_zero
