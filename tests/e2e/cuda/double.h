// A stand-in for an NVIDIA GPU, its driver and the half of CUPTI that needs them.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace fake {

struct Stall {
  uint64_t offset;
  const char* reason;
  uint32_t samples;
};

void start();
void destroy_context();
// There is one module at a time.
void load(const char* cubin_path);
void unload();
// Samples fall in the kernel itself, unless another function is named.
void launch(const char* kernel, int64_t duration_ns, std::initializer_list<Stall> stalls = {},
            const char* function = nullptr);
// Launches between these two go into the one graph.
void begin_capture();
void end_capture();
void launch_graph();
// Samples become available to the probe only now, as if CUPTI's worker had woken.
void decode_samples();
int kernels_run();

}  // namespace fake
