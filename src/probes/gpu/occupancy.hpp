#pragma once

#include <algorithm>
#include <cstdint>

#include "probes/gpu/work.hpp"

namespace wavelens::gpu {

// What one compute unit (an SM, a CU or an Xe core) can hold. A limit of 0 does not apply.
struct UnitLimits {
  int64_t wave_size = 0;  // in threads
  int64_t waves = 0;
  int64_t blocks = 0;
  int64_t partitions = 1;  // each has registers of its own, and a wave stays in one
  int64_t registers = 0;   // of one lane of one partition
  int64_t register_granule = 1;
  int64_t scalar_registers = 0;  // of one partition
  int64_t scalar_granule = 1;
  int64_t shared_bytes = 0;
  int64_t shared_granule = 1;
  int64_t shared_overhead = 0;  // what the driver adds to each block
};

// The share of a unit's waves that blocks of this kernel can fill, or -1 if that cannot be told.
constexpr int64_t occupancy_percent(const Launch& launch, const UnitLimits& unit) {
  if (std::min({launch.block[0], launch.block[1], launch.block[2], unit.wave_size, unit.waves}) <= 0)
    return -1;
  const auto whole = [](int64_t amount, int64_t granule) { return (amount + granule - 1) / granule; };
  const auto how_many_fit = [&](int64_t room, int64_t need, int64_t granule) -> int64_t {
    return room <= 0 || need <= 0 ? INT32_MAX : room / (whole(need, granule) * granule);
  };
  const int64_t waves = std::min(
      {unit.waves, unit.partitions * how_many_fit(unit.registers, launch.registers, unit.register_granule),
       unit.partitions * how_many_fit(unit.scalar_registers, launch.scalar_registers, unit.scalar_granule)});
  const int64_t waves_in_block = whole(launch.block[0] * launch.block[1] * launch.block[2], unit.wave_size);
  const int64_t shared = std::max<int64_t>(launch.shared_bytes, 0) + unit.shared_overhead;
  const int64_t blocks = std::min({waves / waves_in_block, how_many_fit(unit.blocks, 1, 1),
                                   how_many_fit(unit.shared_bytes, shared, unit.shared_granule)});
  return (200 * blocks * waves_in_block + unit.waves) / (2 * unit.waves);
}

}  // namespace wavelens::gpu
