// What a vendor's probe says of a call, and of the work that a device did.
#pragma once

#include <cstdint>
#include <string_view>

#include "format/gpu_records.hpp"

namespace wavelens::gpu {

using ring::CallKind;
using ring::DeviceKey;
using ring::MemoryKind;

class DeviceClock;

struct Call {
  const char* name;
  uint64_t correlation;  // its number, which its work also carries; 0 if it can have none
  CallKind kind = CallKind::kOther;
  int64_t bytes = -1;
  bool has_work = false;  // as it returns: it has put a kernel, copy or memset on a device
};

struct Work {
  uint64_t correlation;
  int64_t start_ns;  // 0 if it never ran or did not finish
  int64_t end_ns;
  DeviceKey device;
  uint32_t queue = 0;
  uint64_t graph_node = 0;             // see Tracer::note_graph_node
  const DeviceClock* clock = nullptr;  // the one that stamped it, unless that is Library::now_ns
};

// A kernel's shape and needs. What the vendor does not tell stays negative.
struct Launch {
  int64_t grid[3] = {-1, -1, -1};   // in blocks
  int64_t block[3] = {-1, -1, -1};  // in threads
  int64_t registers = -1;           // of each thread
  int64_t scalar_registers = -1;    // of each wave
  int64_t shared_bytes = -1;        // of each block
  int64_t scratch_bytes = -1;       // of each thread
  int64_t occupancy_percent = -1;   // see occupancy.hpp
};

enum class Direction : uint8_t { kToDevice, kToHost, kInDevice, kInHost, kToPeer, kUnknown };

// Of the host's side of a copy.
enum class HostMemory : uint8_t { kPinned, kPageable, kUnknownOrNone };

}  // namespace wavelens::gpu
