#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <set>

#include "format/batch_builder.hpp"
#include "record/gpu/devices.hpp"
#include "record/losses.hpp"
#include "record/module_files.hpp"
#include "record/openmp/placer.hpp"
#include "record/options.hpp"
#include "record/paths.hpp"
#include "record/pause_log.hpp"
#include "record/python/codes.hpp"
#include "record/run_clock.hpp"
#include "record/topic.hpp"

namespace wavelens::record {

// What all processes of a recording share.
struct RunContext {
  const RecordOptions& options;
  const RunClock& clock;
  uint32_t period_ns;
  std::string directory;  // of the recording
  ModuleFiles files;
  TopicFactories topics;
  GpuDevices gpu_devices;
  std::set<std::string> declared;  // keys of facts that one process states for all
};

// The batch that all that is learnt of a process goes into, and what its sources share to put it there.
struct ProcessBatch {
  explicit ProcessBatch(RunContext& context) : run(context) {}

  // The track for what concerns no one thread.
  uint32_t process_track() {
    return builder.track({format::kProcessTrackKey, format::TrackKind::kProcess, identity.name});
  }
  Place* generated_code() {
    if (generated == nullptr) generated = paths.module(run.files.generated_code(identity, own_pid));
    return generated;
  }

  // With format::fact::kMeasured or kUnmeasured.
  void declare_time(std::string_view prefix, std::string_view metric) {
    const auto [key, is_new] = run.declared.insert(std::string(prefix).append(metric));
    if (is_new) builder.batch().facts.push_back({*key, "ns"});
  }

  void report_unknown_python(uint32_t version) {
    if (!std::exchange(has_unknown_python, true)) builder.add_loss(losses::unknown_python(version));
  }

  RunContext& run;
  format::Process identity;
  uint32_t own_pid = 0;

  PauseLog pauses;
  format::BatchBuilder builder;
  Paths paths{builder};
  PythonCodes python{run.files, paths};
  std::array<std::unique_ptr<TopicReader>, static_cast<size_t>(ring::Topic::kCount)> topics;
  Placer* placer = nullptr;  // one of those, once the process has used OpenMP

  // The latest thread to have each tid. They are kept only for the tracer.
  struct KnownThread {
    format::Track track;
    uint64_t end_ticks = 0;
  };
  std::map<uint32_t, KnownThread> threads;

  uint64_t announced_loads = 0;  // of modules, by the tracer
  uint64_t thread_count = 0;
  int64_t fault_count = 0;      // of the faults and of their sites, which share one series of numbers
  bool has_progressed = false;  // since --timeout last looked
  // Of CUDA's waves at a snapshot: there are some, a debugger is dumping them, or it has ended.
  enum class HangDump : uint8_t { kNone, kPossible, kUnderWay, kDue } hang_dump = HangDump::kNone;
  int64_t inherited_cpu_ns = 0;  // used before exec by the thread that called it, and charged there
  int64_t cpu_ns = 0;
  Place* generated = nullptr;
  bool has_unknown_python = false;
};

}  // namespace wavelens::record
