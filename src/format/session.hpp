// How a process finds the recorder and learns what to measure.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/ticks.hpp"
#include "format/event_spec.hpp"

namespace wavelens::ring {

constexpr char kSessionVariable[] = "WAVELENS_SESSION";
constexpr char kGpuPlanVariable[] = "WAVELENS_GPU_PLAN";  // see gpu_plan.hpp

// A variable that makes a vendor's library load one of our probes. The library must carry on if it cannot,
// for a process in a container inherits the variable and not the file.
struct ProbeVariable {
  const char* name;
  const char* probe;
  const char* subject;  // for messages
  bool is_list;         // so that another tool's library can stay in it
};

constexpr ProbeVariable kProbeVariables[] = {
    {"CUDA_INJECTION64_PATH", "cuda", "CUDA", false},
    {"NVTX_INJECTION64_PATH", "nvtx", "NVTX", false},
    {"OPENCL_LAYERS", "opencl", "OpenCL", true},
    {"OMP_TOOL_LIBRARIES", "openmp", "OpenMP", true},
};

enum class PerfMode : uint8_t {
  kNone,
  kAsync,    // the event's descriptor raises the signal, which any kernel can do
  kSigtrap,  // the event raises SIGTRAP itself, at two thirds of the cost
};

enum class GpuMode : uint8_t { kOff, kWork, kAllCalls };

// What is measured inside kernels. These need the same hardware, so a run has at most one.
enum class GpuDetail : uint8_t { kNone, kPcSamples, kKernelCounters, kDeviceCounters, kThreadTrace };

enum class HeapMode : uint8_t { kOff, kSampled, kExact };

// What `wavelens catch` asks of the GPU probes. Each is a bit.
enum Catching : uint8_t {
  kCatchesFaults = 1,  // they tell of faults, and of the kernels in flight
  kIsPrecise = 2,      // a fault is to come to light at the launch or instruction that caused it
  kDumpsWaves = 4,     // the vendor's debugging interface is on, to give the state of waves
};

// The variable's value is these bytes in hex, and then the path of the recorder's socket.
struct Session {
  uint64_t token = 0;  // a secret that admits a process, for any user can reach the socket
  uint32_t period_ns = 0;
  uint32_t ticks_per_ms = 0;  // roughly
  uint32_t layout = 0;        // kLayout
  TickSource tick_source = TickSource::kMonotonic;
  PerfMode perf_mode = PerfMode::kNone;
  uint8_t avoids_find_object = 0;  // behave as on glibc before 2.35
  uint8_t pauses = 0;              // the Pause bits that a new program starts with
  uint8_t has_python = 0;
  uint8_t has_mpi = 0;
  uint8_t has_openmp = 0;
  uint8_t has_waiting = 0;
  uint8_t has_locks = 0;
  uint8_t has_io = 0;
  uint8_t has_trace = 0;
  uint8_t has_causal = 0;
  HeapMode heap = HeapMode::kOff;
  GpuMode gpu = GpuMode::kOff;
  GpuDetail gpu_detail = GpuDetail::kNone;
  uint8_t numbers_launches = 0;      // kernels must come in the order of their launches
  uint8_t catching = 0;              // Catching bits
  uint32_t heap_interval_bytes = 0;  // 0 for the default
  uint64_t region = 0;  // format::hash_bytes of the one that is recorded, with Pause::kOutsideRegion
  EventSpec events[kMostSampledEvents];

  // Change it with anything in this file, ring.hpp or ring_records.hpp.
  static constexpr uint32_t kLayout = 11;
};

// The recorder listens at a path and at the same name in the abstract namespace. A process in a new mount
// namespace can still reach the second, and one in a new network namespace the first.
struct SocketAddress {
  sockaddr_un address{AF_UNIX, {}};
  socklen_t size = 0;

  static constexpr size_t kLongestPath = sizeof address.sun_path - 2;

  SocketAddress(const char* path, size_t length, bool is_abstract) {
    std::memcpy(address.sun_path + is_abstract, path, length);
    size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  }
};

// What a connection is for.
enum class Purpose : uint32_t {
  kSegment,
  kCallRing,  // it carries the descriptor of one
  kPlan,      // a ModuleRecord, whose slot is 1 if it came late, and a path follow. The answer carries a
              // descriptor, if there is a plan.
  kPythonFunction,  // a PythonCodeRecord and its bytes follow. The answer is the function's number, or 0.
};

// The one message on a connection. It mostly carries a segment's descriptor, and is followed by a launcher's
// variables, as NAME=VALUE, and the command's words, each ending in a zero byte. The first after an exec also
// carries a descriptor of the executable, which may be deleted or out of reach by the time that the recorder
// looks.
struct Hello {
  uint64_t token;
  uint64_t image;  // the same in all of a process's messages, until it calls exec
  uint32_t segment_number;
  uint32_t ring_count;
  uint32_t ring_bytes;
  uint32_t own_pid;  // in its own PID namespace
  uint32_t parent_pid;
  uint32_t variable_bytes;
  char name[16];
  Purpose purpose;
};

constexpr size_t kLongestCommand = 4000;
constexpr size_t kMostVariableBytes = 2000;

}  // namespace wavelens::ring
