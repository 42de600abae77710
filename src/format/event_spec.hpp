// A perf event that each thread samples on, as the recorder hands it to the runtime.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavelens::ring {

constexpr size_t kMostSampledEvents = 8;

struct EventSpec {
  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  uint64_t period = 0;  // 0 if this entry is unused
  uint32_t type = 0;
  uint32_t flags = 0;
};

}  // namespace wavelens::ring
