#pragma once

#include <level_zero/zet_api.h>

#include "probes/gpu/containers.hpp"
#include "probes/gpu/measurements.hpp"

namespace wavelens::level_zero {

// False if the loader lacks any of the functions that streamers need.
bool load_metric_api(void* loader);

// The module as an ELF file with the addresses that it has on the GPU. The caller frees it. Empty if the
// driver has none.
std::span<char> debug_file_of(ze_module_handle_t module);

// One GPU's stream of the metric group EuStallSampling. It has a context of its own, which outlasts the
// program's.
class StallStreamer {
 public:
  // These report their failures as losses.
  bool open(ze_driver_handle_t driver, ze_device_handle_t device, uint32_t period_ns, gpu::Measurements& out);
  // Adds what has been sampled since the last time. An offset is the low 32 bits of an address.
  void read(gpu::Vector<ring::GpuPcCount>& counts);
  void close();
  bool is_open() const { return streamer_ != nullptr; }

 private:
  bool find_group();
  bool define_columns(gpu::Measurements& out);
  bool decode(std::span<const uint8_t> raw, gpu::Vector<ring::GpuPcCount>& counts) const;

  ze_device_handle_t device_ = nullptr;
  ze_context_handle_t context_ = nullptr;
  zet_metric_group_handle_t group_ = nullptr;
  zet_metric_streamer_handle_t streamer_ = nullptr;
  uint32_t column_count_ = 0;
  uint32_t address_column_ = 0;
  uint32_t terms_[32] = {};  // by column; 0 for one that counts no samples
};

}  // namespace wavelens::level_zero
