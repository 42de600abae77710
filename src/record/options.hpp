// What the user asked the recorder for.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/launcher.hpp"
#include "base/rank_list.hpp"
#include "format/session.hpp"
#include "record/events/event.hpp"
#include "record/gpu/detail_options.hpp"
#include "record/gpu/kernel_filter.hpp"
#include "record/trace/options.hpp"

namespace wavelens::record {

class Study;

constexpr double kDefaultRateHz = 1000;
constexpr double kHighestRateHz = 20'000;  // beyond it, a virtual machine does little but deliver signals

// When to record. A length of 0 was not given.
struct WindowOptions {
  bool starts_paused = false;
  int64_t delay_ns = 0;
  int64_t duration_ns = 0;
  int64_t every_ns = 0;  // a window of duration_ns opens this often
  std::string region;    // only while a thread of the process is inside one of this name
};

// Of `wavelens catch`.
struct CatchOptions {
  bool is_on = false;
  bool is_precise = false;
  enum class Dumps : uint8_t { kNone, kOfFaults, kOfHangs } dumps = Dumps::kNone;
  int64_t timeout_ns = 0;  // without progress, after which a snapshot is taken; 0 for none
  // Shows the faults in a recording, from a time on. It is called in a process of its own.
  std::function<void(const std::string& recording, int64_t from_unix_ns)> show;
};

struct RecordOptions {
  std::vector<std::string> command;  // empty when attaching
  uint32_t attach_pid = 0;
  uint32_t served_pid = 0;  // of a process that started its own recorder: see instrument/serving.hpp
  std::string output;       // with its % fields; empty for a name made from the program and the time
  bool may_replace = false;
  bool keep_source = true;
  double rate_hz = kDefaultRateHz;

  bool has_python = true;
  bool has_mpi = true;
  bool has_openmp = true;
  bool has_waiting = true;
  bool has_counters = true;
  bool has_locks = false;
  bool has_io = false;
  ring::HeapMode heap = ring::HeapMode::kOff;
  uint32_t heap_interval_bytes = 0;  // the mean between two sampled allocations; 0 for the default
  std::vector<Event> events;
  ring::GpuMode gpu = ring::GpuMode::kWork;
  KernelFilter kernels;
  GpuDetailOptions gpu_detail;
  TraceOptions trace;
  CatchOptions catching;
  Study* study = nullptr;  // under `wavelens causal`: the run is added to its recording

  WindowOptions windows;
  int64_t keep_last_ns = 0;  // 0 keeps all

  std::optional<JobPlace> place;  // the recorder's own, if a launcher started it
  RankList ranks;                 // empty for all
};

}  // namespace wavelens::record
