// What an explanation needs of a run's events, from one pass over them.
#pragma once

#include <map>
#include <vector>

#include "analysis/explain/graph.hpp"
#include "model/run.hpp"

namespace wavelens::analysis::explain {

enum class State : uint8_t {
  kRunning,
  kRunnable,
  kBlocked,
  kKernel,
  kCommunication,
  kCopy,
  kMemset,
  kUnknown
};

// One thing that a track did for a while.
struct Piece : Interval {
  StackId stack = 0;
  State state = State::kUnknown;
  bool is_fault = false;  // it is running, but in the kernel for a page

  Piece during(const Interval& time) const { return {time, stack, state, is_fault}; }
};

// A call of a GPU's runtime.
struct Call : Interval {
  model::SpanId id = 0;
  TrackId track = 0;
  StackId stack = 0;
  model::StringId name = 0;
  bool synchronizes = false;
  bool submits = false;
  bool awaits_own_work = false;  // as a blocking copy does
};

// A kernel, copy or memset.
struct Work : Piece {
  static constexpr uint32_t kNoCall = UINT32_MAX;

  int64_t bytes = 0;
  model::SpanId cause = 0;
  int64_t ready = 0;  // when nothing known held it back any more
  TrackId track = 0;
  model::StringId name = 0;
  uint32_t call = kNoCall;
  // Each is 0 if it is not known.
  float blocks = 0;
  float block_threads = 0;
  uint8_t occupancy_percent = 0;  // achieved, or else theoretical
  bool is_pageable = false;
  bool is_migration = false;
};

struct ThreadSpan : Interval {
  TrackId track = 0;
  StackId stack = 0;
};

struct Volume {
  double calls = 0;
  double bytes = 0;
};

struct Events {
  // By track, in order of their ends. Each ends when its sample was taken, so they may overlap.
  std::vector<std::vector<Piece>> on_cpu;
  std::vector<std::vector<Piece>> off_cpu;
  std::vector<Call> calls;  // by id
  std::vector<Work> work;   // by track, and then by start
  std::vector<ThreadSpan> barriers;
  std::vector<Edge> links;  // that locks and messages give
  std::map<StackId, Volume> io;
  std::map<StackId, Volume> allocations;
  std::map<StackId, Volume> messages;
  std::vector<model::Counter> counters;  // those named below
  // Kernels were measured one at a time, so the time around them is not the program's own.
  bool is_serialised = false;
};

namespace counter {
constexpr std::string_view kResident = "rss_bytes";
constexpr std::string_view kFaults = "minor_faults_total";
constexpr std::string_view kSleeps = "voluntary_context_switches_total";
constexpr std::string_view kHostCpu = "host_cpu_percent";
constexpr std::string_view kGpuClock = "gpu_frequency_hz";
constexpr std::string_view kBusPeak = "gpu_pcie_peak_bytes_per_second";
constexpr std::string_view kPowerLimited = "gpu_power_throttled_percent";
constexpr std::string_view kHeatLimited = "gpu_thermal_throttled_percent";
}  // namespace counter

// How many events of the segment an explanation would have to read.
size_t events_to_read(const model::Run& run, const model::SegmentInfo& info);

// Those that overlap the window.
Events read_events(const model::Run& run, const Interval& window);

}  // namespace wavelens::analysis::explain
