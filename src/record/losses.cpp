#include "record/losses.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "base/error.hpp"
#include "python/interpreter.hpp"
#include "record/trace/losses.hpp"

namespace wavelens::record::losses {

format::Loss of_mishap(ring::Mishap mishap, uint64_t count) {
  using ring::Mishap;
  switch (mishap) {
    case Mishap::kSampleDelayed:
      return {"ring",
              "samples were dropped because the recorder fell behind; their time went to later samples",
              "Lower the rate with -F, or leave a CPU free for the recorder.", count};
    case Mishap::kSpanDropped:
      return {"ring",
              "GPU events were dropped because the recorder was not responding or the thread had no ring",
              "Do not stop the recorder while the program runs.", count};
    case Mishap::kThreadUnrecorded:
      return {"runtime",
              "threads were not sampled because their ring could not be made or sent to the recorder",
              "Raise the program's limits on open files and memory (ulimit -n, -v and -f).", count};
    case Mishap::kPerfEventRefused:
      return {
          "sampler",
          "threads got no perf event, and were sampled at the timer's lower rate; their time is true",
          "Raise the limit on locked memory (ulimit -l), or allow perf_event_open in the program's sandbox.",
          count};
    case Mishap::kTimerRefused:
      return {"sampler",
              "threads got no CPU timer, so their time in the kernel is not charged to its callers",
              "Raise the limit on pending signals (ulimit -i).", count};
    case Mishap::kPrivilegedChild:
      return {"exec", "set-user-ID or set-group-ID programs ran unsampled",
              "Record them as the user that owns them.", count};
    case Mishap::kShellWithoutRuntime:
      return {"exec",
              "commands started by system or popen ran unsampled, as a threaded program had removed "
              "wavelens's variables from its environment",
              "Have it keep LD_PRELOAD and WAVELENS_SESSION, or use posix_spawn.", count};
    case Mishap::kForkUnrecorded:
      return {
          "runtime",
          "forked processes were not sampled because their ring could not be made or sent to the recorder",
          "Raise the program's limits on open files and memory (ulimit -n, -v and -f).", count};
    case Mishap::kCallDropped:
    case Mishap::kThreadUntraced:
    case Mishap::kFunctionUnpatched:
    case Mishap::kHooksTaken:
    case Mishap::kPythonUntraced:
    case Mishap::kQuestionUnanswered:
      return of_tracing_mishap(mishap, count);
    case Mishap::kRuntimeOutOfReach:
    case Mishap::kStaticChild:  // these two are sampled from outside
    case Mishap::kForeignChild:
    case Mishap::kCount:
      break;
  }
  return {"exec", "programs ran unsampled because they could not read wavelens's library, as in a container",
          "Make wavelens's directory readable there at the same path, or run wavelens inside the container.",
          count};
}

format::Loss cut_stack(int64_t cpu_ns) {
  return {std::string(format::kUnwinderLosses),
          "stacks could not be followed to their root, and hang under [incomplete stack]",
          "Build the outermost code shown there with -fasynchronous-unwind-tables, or with frame pointers.",
          1, cpu_ns};
}

format::Loss guessed_stack(int64_t cpu_ns) {
  return {
      std::string(format::kUnwinderLosses),
      "stacks cross code with no unwind table, whose callers were found by searching the stack",
      "A caller of such code may be missing or stale. Give assembly CFI directives, and generated code frame "
      "pointers (java -XX:+PreserveFramePointer).",
      1, cpu_ns};
}

format::Loss blocked_signal(int64_t cpu_ns) {
  return {
      "sampler", "a thread kept the sampling signal blocked, so its time has no call path",
      "Have the program set its signal mask with pthread_sigmask, not by a raw system call or setcontext.", 1,
      cpu_ns};
}

format::Loss missed_thread(int64_t cpu_ns) {
  return {
      "sampler", "threads ran for long without a sample, and all their time is under [too short to sample]",
      "Raise -F. If `wavelens doctor` shows that timers take all samples, allow perf events or free a CPU.",
      1, cpu_ns};
}

format::Loss unknown_python(uint32_t version) {
  const std::string name = version == python::Interpreter::kUnnumbered
                               ? "older than 3.10"
                               : fmt::format("{}.{}", version >> 24, version >> 16 & 0xFF);
  return {
      "python",
      fmt::format("stacks have only native frames, because Python {} is not known to this wavelens", name),
      fmt::format("Use a release of CPython 3.{} to 3.{}, or a newer wavelens.", python::kOldestMinorVersion,
                  python::kNewestMinorVersion),
      1};
}

format::Loss forbidden_stack() {
  return {"outside", "stacks are missing, because the recorder may not read the process's memory",
          "That needs kernel.yama.ptrace_scope below 2, process_vm_readv allowed, and a process that is "
          "dumpable and has not changed its user; or else CAP_SYS_PTRACE.",
          1};
}

format::Loss no_task_clocks() {
  return {"waiting", "waiting was not measured, because this kernel has no /proc/PID/schedstat",
          "Use a kernel built with CONFIG_SCHED_INFO, as all the common distributions' are.", 1};
}

format::Loss no_outside_event(int error_number, int64_t cpu_ns) {
  return {"outside", "running threads got no perf event, so their time has no native call path",
          error_number == ENOMEM ? "Raise the limit on locked memory (ulimit -l)."
                                 : "Allow perf_event_open, as `wavelens doctor` explains, or start a "
                                   "dynamically linked build under wavelens.",
          1, cpu_ns};
}

format::Loss outside_kernel_time(int64_t cpu_ns) {
  return {"outside", "time in the kernel has no call path when it is sampled from outside without privilege",
          "Set kernel.perf_event_paranoid to 1, or start a dynamically linked build under wavelens.", 1,
          cpu_ns};
}

format::Loss outside_samples_dropped(int64_t cpu_ns) {
  return {"outside", "samples taken from outside were dropped, and their time is under [not sampled]",
          "Lower the rate with -F, or leave a CPU free for the recorder.", 1, cpu_ns};
}

format::Loss missed_from_outside(int64_t cpu_ns) {
  return {"outside",
          "threads or processes ended or became daemons before they could be found from outside, and their "
          "time has no samples",
          "Start a dynamically linked build under wavelens, which samples every thread from its start.", 1,
          cpu_ns};
}

format::Loss needs_runtime() {
  return {"outside",
          "programs that cannot load wavelens's library have no heap, I/O, locks, regions, traced calls or "
          "samples of events",
          "Use a dynamically linked build for 64-bit glibc.", 1};
}

format::Loss late_python_frames(int64_t cpu_ns) {
  return {"outside", "Python frames had changed by the time that they could be read from outside",
          "Leave a CPU free for the recorder, or start the program under wavelens.", 1, cpu_ns};
}

format::Loss no_window() {
  return {"window", "the program ended before the recording was started",
          "Shorten --delay, or with --paused run `wavelens control REC start`.", 1};
}

format::Loss gpu_when_attached() {
  return {"outside", "GPU work cannot be traced from outside",
          "Start the program under `wavelens record --paused`, and later use `wavelens control`.", 1};
}

format::Loss damaged_ring() {
  return {"ring", "events were skipped because their ring had been overwritten",
          "The program writes to memory that is not its own: try it under AddressSanitizer.", 1};
}

format::Loss no_room_for_ring() {
  return {"runtime",
          "nothing was sampled, because the limit on file sizes (ulimit -f) leaves no room for a ring",
          "Raise it to at least 20 KiB.", 1};
}

format::Loss unsampled_time(int64_t cpu_ns) {
  return {"sampler", "the kernel counted CPU time that has no samples",
          "It is spent in the teardown of processes, in static programs that end within milliseconds, in "
          "children of vfork, and in threads not made by pthread_create.",
          1, cpu_ns};
}

format::Loss unwritten(int error_number, uint64_t events, int64_t cpu_ns) {
  const Error error = system_error("events could not be written", error_number);
  return {"disk", error.what(), error.remedy(), events, cpu_ns};
}

}  // namespace wavelens::record::losses
