// The names under which wavelens's own measurements are stored. Scripts rely on them: never change one.
#pragma once

#include <algorithm>
#include <string_view>

namespace wavelens::format {

namespace metric {
// With kCpuTime, the first two add up to a thread's wall time.
constexpr std::string_view kWaitTime = "wait_time";          // blocked
constexpr std::string_view kRunnableTime = "runnable_time";  // ready, but with no processor
constexpr std::string_view kGilWaitTime = "gil_wait_time";   // a part of kWaitTime

// A part of kCpuTime. Each sample has a twin there, of the same thread and moment.
constexpr std::string_view kFaultTime = "fault_time";

// Of imported runs. Each sample stands for the stretch that ends with it.
constexpr std::string_view kWallTime = "wall_time";    // in a thread's innermost span, so spans imply it
constexpr std::string_view kTraceTime = "trace_time";  // on a call path, in a trace of call paths

// Both end in a label that names the kind of lock: [mutex], [rwlock], [spin lock], [condition] or [barrier].
constexpr std::string_view kLockWaitTime = "lock_wait_time";    // on the waiter's path
constexpr std::string_view kLockBlameTime = "lock_blame_time";  // the same time, on the holder's

// Calls of a traced function that were counted and have no span. The path is that function alone.
constexpr std::string_view kUntimedCalls = "untimed_calls";

constexpr std::string_view kAllocBytes = "alloc_bytes";
constexpr std::string_view kAllocCount = "alloc_count";
constexpr std::string_view kPeakBytes = "peak_bytes";  // in use when the process had most in use
constexpr std::string_view kLeakBytes = "leak_bytes";  // still in use when it, or its recording, ended

// All end in a label that names the file: kFileLabel, the name, and "]".
constexpr std::string_view kIoTime = "io_time";
constexpr std::string_view kIoCalls = "io_calls";
constexpr std::string_view kReadBytes = "read_bytes";
constexpr std::string_view kWriteBytes = "write_bytes";
}  // namespace metric

constexpr std::string_view kFileLabel = "[file ";
constexpr std::string_view kGilLabel = "[waiting for the GIL]";

namespace category {
// A wait has link_in, and lasts as long as it did. What ended it is a span with that link_out, on the
// holder's thread and path. Both are named by the lock's kind and address.
constexpr std::string_view kLock = "lock";
constexpr std::string_view kIo = "io";              // named by the file
constexpr std::string_view kRegion = "region";      // nested properly within a thread
constexpr std::string_view kFunction = "function";  // a call, or an operator of a framework
constexpr std::string_view kMark = "mark";          // of no length
// On a process's track: it was not recorded. Time outside the region that --region chose has no such span.
constexpr std::string_view kPause = "pause";
}  // namespace category

// The names of pauses.
namespace pause {
constexpr std::string_view kStopped = "stopped";  // by the recorder, and so in all processes
constexpr std::string_view kOnHold = "on hold";   // by the process itself, or by --paused
}  // namespace pause

namespace counter {
constexpr std::string_view kHeapBytes = "heap_bytes";

// Whether the recorder reads a counter of that name for each process.
inline bool is_process_reading(std::string_view name) {
  constexpr std::string_view kNames[] = {"cpu_percent",
                                         "rss_bytes",
                                         "minor_faults_total",
                                         "major_faults_total",
                                         "disk_read_bytes_total",
                                         "disk_write_bytes_total",
                                         "voluntary_context_switches_total",
                                         "involuntary_context_switches_total"};
  return std::find(std::begin(kNames), std::end(kNames), name) != std::end(kNames);
}

// Goes before the name of a program's own counter, where wavelens has one of that name.
constexpr std::string_view kProgramPrefix = "program_";
}  // namespace counter

}  // namespace wavelens::format
