#include "cli/record_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "cli/event_options.hpp"
#include "cli/gpu_options.hpp"
#include "cli/reading.hpp"
#include "cli/trace_dry_run.hpp"
#include "cli/trace_options.hpp"

namespace wavelens::cli {
namespace {

constexpr double kHighestPid = 1 << 22;  // the kernel's PID_MAX_LIMIT
constexpr uint64_t kLongestHeapInterval = uint64_t{1} << 30;

std::string name_from(const Arguments& arguments, const std::string& option, const std::string& remedy) {
  if (arguments.value(option) == "")
    throw UsageError(arguments.spelling(option) + " was given an empty name", remedy);
  return arguments.value(option).value_or("");
}

bool was_typed(const Arguments& arguments, const std::string& option) {
  return arguments.has(option) && !arguments.origins.contains(option);
}

uint32_t pid_from(const Arguments& arguments) {
  const double pid = arguments.number("pid", 1, kHighestPid).value_or(0);
  if (pid != std::floor(pid)) arguments.refuse("pid", "Give a whole number.");
  return static_cast<uint32_t>(pid);
}

void check_target(const Arguments& arguments) {
  if (!arguments.has("pid")) {
    if (!arguments.operands.empty()) return;
    throw UsageError("record needs a command to run",
                     "Put it after --, as in: wavelens record -- ./app. Or attach to a process with -p PID.");
  }
  if (!arguments.operands.empty()) {
    throw UsageError(
        fmt::format("record cannot both attach to a process and run '{}'", arguments.operands[0]),
        fmt::format("Leave out {} or the command.", arguments.spelling("pid")));
  }
  for (const char* option : {"heap", "io", "locks", "region", "trace"}) {
    if (!arguments.has(option)) continue;
    const std::string cause = arguments.spelling(option) +
                              " needs a program that was started under wavelens, so it cannot go with -p";
    if (arguments.origins.contains(option)) throw UsageError(cause, fmt::format("Add --no-{}.", option));
    throw UsageError(
        cause,
        fmt::format(
            "Start it with 'wavelens record --paused --{}{} -- COMMAND', and begin later with "
            "'wavelens control REC start'.",
            option,
            option == std::string_view("region") || option == std::string_view("trace") ? " NAME" : ""));
  }
}

ring::HeapMode heap_mode_from(const Arguments& arguments) {
  // A default for the interval may stand in a file or a variable, for the runs that sample the heap.
  if (was_typed(arguments, "heap-interval") && arguments.value("heap") != "sampled") {
    throw UsageError("--heap-interval is for sampling the heap",
                     arguments.has("heap") ? "Leave it out, or use --heap=sampled." : "Add --heap.");
  }
  if (!arguments.has("heap")) return ring::HeapMode::kOff;
  return arguments.value("heap") == "exact" ? ring::HeapMode::kExact : ring::HeapMode::kSampled;
}

// Defaults for these may stand in a file or a variable, for the runs that trace GPUs.
void check_gpu_choices(const Arguments& arguments) {
  for (const char* option : {"kernels", "exclude-kernels", "launches", "gpu-api", "gpu-pc-sampling",
                             "gpu-counters", "gpu-thread-trace"}) {
    if (!was_typed(arguments, option)) continue;
    if (arguments.has("pid")) {
      throw UsageError(fmt::format("--{} chooses among GPU work, which cannot be traced with -p", option),
                       "Leave it out, or start the program with 'wavelens record --paused' and begin later "
                       "with 'wavelens control REC start'.");
    }
    if (was_typed(arguments, "no-gpu")) {
      throw UsageError(fmt::format("--{} chooses among GPU work, and --no-gpu leaves all of it out", option),
                       "Keep one of them.");
    }
  }
}

ring::GpuMode gpu_mode_from(const Arguments& arguments) {
  check_gpu_choices(arguments);
  if (arguments.has("no-gpu")) return ring::GpuMode::kOff;
  return arguments.value("gpu-api") == "all" ? ring::GpuMode::kAllCalls : ring::GpuMode::kWork;
}

record::KernelFilter kernel_filter_from(const Arguments& arguments) {
  record::KernelFilter filter;
  for (const std::string& pattern : arguments.values("kernels"))
    filter.include(pattern, arguments.spelling("kernels"));
  for (const std::string& pattern : arguments.values("exclude-kernels"))
    filter.exclude(pattern, arguments.spelling("exclude-kernels"));
  if (const auto list = arguments.value("launches"))
    filter.choose_launches(*list, arguments.spelling("launches"));
  return filter;
}

record::WindowOptions windows_from(const Arguments& arguments) {
  record::WindowOptions windows{
      .starts_paused = arguments.has("paused"),
      .delay_ns = arguments.duration_ns("delay", 0).value_or(0),
      .duration_ns = arguments.duration_ns("duration", kMillisecond).value_or(0),
      .every_ns = arguments.duration_ns("every", kMillisecond).value_or(0),
      .region = name_from(arguments, "region", "Name one of the program's regions.")};
  if (windows.every_ns != 0 && (windows.duration_ns == 0 || windows.duration_ns >= windows.every_ns)) {
    throw UsageError(arguments.spelling("every") + " needs a --duration that is shorter",
                     "To record 5 seconds of each minute: --every 1m --duration 5");
  }
  for (const char* timer : {"delay", "every"}) {
    if (!windows.starts_paused || !arguments.has(timer)) continue;
    throw UsageError(fmt::format("{} and {} both say when to start", arguments.spelling("paused"),
                                 arguments.spelling(timer)),
                     "Keep one of them.");
  }
  return windows;
}

}  // namespace

std::vector<Option> record_options() {
  std::vector<Option> options = {
      {"output", 'o', "REC", "The directory to record into (default: wavelens-NAME-DATE-TIME.wl)"},
      {"pid", 'p', "PID", "Attach to this process and its children, and run no command"},
      {"frequency", 'F', "HZ", "Samples for each second of a thread's CPU time, 1 to 20000 (default: 1000)"},
      {"heap",
       0,
       "MODE",
       "Record allocations, the peak and leaks (default: sampled)",
       {"sampled", "exact"},
       false,
       "sampled"},
      {"heap-interval", 0, "BYTES", "The mean distance between two sampled allocations"},
      {"io", 0, "", "Record reads and writes, by call path and file"},
      {"locks", 0, "", "Record waits for locks, and who held them"},
      {"event",
       0,
       "NAME",
       "Sample and count an event from 'wavelens list'; NAME@N takes\na sample after every N (repeatable)",
       {},
       true},
      {"count", 0, "NAME", "Only count such an event (repeatable)", {}, true},
      {"gpu-api",
       0,
       "CALLS",
       "Which GPU API calls to record: those that submit work, wait for it\nor manage memory (default), or "
       "all",
       {"work", "all"}},
      {"kernels", 0, "REGEX", "Record only the kernels whose names match (repeatable)", {}, true},
      {"exclude-kernels", 0, "REGEX", "Leave out those that match (repeatable)", {}, true},
      {"launches", 0, "LIST", "Record only these launches of each kernel, as in 1,10-20,100-"},
      {"no-gpu", 0, "", "Leave out all that GPUs do"},
      {"no-python", 0, "", "Leave out Python's frames"},
      {"no-mpi", 0, "", "Leave out MPI calls"},
      {"no-openmp", 0, "", "Leave out OpenMP and Kokkos"},
      {"no-waiting", 0, "", "Leave out the time that threads spend off the CPU"},
      {"no-counters", 0, "", "Leave out the counters of processes and of the machine"},
      {"ranks", 0, "RANKS", "Record only these ranks of a job, as in 0,4-7"},
      {"paused", 0, "", "Record nothing until 'wavelens control REC start'"},
      {"delay", 0, "TIME", "Start recording after this long"},
      {"duration", 0, "TIME", "Stop recording after this long; the program goes on"},
      {"every", 0, "TIME", "Record for --duration this often"},
      {"region", 0, "NAME", "Record only while the program is inside this region"},
      {"keep-last", 0, "TIME", "Discard what is older than this, to bound the disk used"},
      {"force", 'f', "", "Replace REC if it is a recording"},
      {"no-source", 0, "", "Keep source code out of the recording"},
      {"quiet", 'q', "", "Print no summary"},
  };
  const std::vector<Option> detail = gpu_detail_options();
  options.insert(std::ranges::find(options, "no-gpu", &Option::name), detail.begin(), detail.end());
  std::vector<Option> tracing = trace_options();
  tracing.push_back(dry_run_option());
  options.insert(std::ranges::find(options, "gpu-api", &Option::name), tracing.begin(), tracing.end());
  return options;
}

record::RecordOptions record_options_from(const Arguments& arguments) {
  check_target(arguments);
  const uint32_t pid = pid_from(arguments);
  return {
      .command = arguments.operands,
      .attach_pid = pid,
      .output = name_from(arguments, "output", "Name a directory to create."),
      .may_replace = arguments.has("force"),
      .keep_source = !arguments.has("no-source"),
      .rate_hz = arguments.number("frequency", 1, record::kHighestRateHz).value_or(record::kDefaultRateHz),
      .has_python = !arguments.has("no-python"),
      .has_mpi = !arguments.has("no-mpi"),
      .has_openmp = !arguments.has("no-openmp"),
      .has_waiting = !arguments.has("no-waiting"),
      .has_counters = !arguments.has("no-counters"),
      .has_locks = arguments.has("locks"),
      .has_io = arguments.has("io"),
      .heap = heap_mode_from(arguments),
      .heap_interval_bytes =
          static_cast<uint32_t>(arguments.bytes("heap-interval", kLongestHeapInterval).value_or(0)),
      .events = events_from(arguments),
      .gpu = gpu_mode_from(arguments),
      .kernels = kernel_filter_from(arguments),
      .gpu_detail = gpu_detail_from(arguments),
      .trace = trace_from(arguments),
      .windows = windows_from(arguments),
      .keep_last_ns = arguments.duration_ns("keep-last", kSecond).value_or(0),
      .place = pid == 0 ? own_job_place() : std::nullopt,
      .ranks = ranks_from(arguments, "ranks")};
}

}  // namespace wavelens::cli
