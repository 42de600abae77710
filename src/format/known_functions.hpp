// What the well-known functions of system libraries and frameworks are for, so that no analysis has to know
// their makers.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavelens::format {

// A set of these.
using Purposes = uint32_t;

namespace purpose {
enum : Purposes {
  kAllocates = 1U << 0,   // or frees
  kMovesBytes = 1U << 1,  // a system call on a file, pipe or socket
  kReads = 1U << 2,       // or accepts a connection: another process can keep it waiting
  kSleeps = 1U << 3,      // for a set time
  kAwaits = 1U << 4,      // blocks until another thread or process has done something
  kLocks = 1U << 5,       // takes or releases a mutex, or its like
  kTakesGil = 1U << 6,
  kMeets = 1U << 7,       // at a barrier
  kIdles = 1U << 8,       // waits for others even while it runs
  kMaySpin = 1U << 9,     // by its name, a wait that keeps its processor
  kLoadsData = 1U << 10,  // a framework's input pipeline
  kStartsUp = 1U << 11,   // or shuts down: loading, importing, and a runtime's first and last calls
  kCallsGpu = 1U << 12,
  kCallsMpi = 1U << 13,
  kIsProfiler = 1U << 14,         // wavelens's own code, and the vendors' that it uses
  kIsSystem = 1U << 15,           // not the place to change anything
  kIsGenerated = 1U << 16,        // code that was made at run time, and has no name
  kManagesWorkers = 1U << 17,     // starts or stops those of an input pipeline
  kLaunchesForCaller = 1U << 18,  // a compiler's stub: see stands_in_for_kernel
  kStaysInProcess = 1U << 19,     // a wait that only a thread of the same process ends
  kCopiesObject = 1U << 20,       // or destroys one, which is its caller's doing
  kPlansGpuWork = 1U << 21,  // a library that chooses, compiles and loads kernels as they are first needed
  kReturnsPages = 1U << 22,  // to the kernel
  kBeginsChild = 1U << 23,   // a forked process's first frame: the callers are its parent's
  kUsesWorkers = 1U << 24,   // either end of an input pipeline that has worker processes
  kMakesSamples = 1U << 25,  // the part of an input pipeline that calls the user's data set
  kAwaitsChild = 1U << 26,
  kFrees = 1U << 27,
  kMapsPages = 1U << 28,  // a system call that may fill them too
  kThrows = 1U << 29,
  kConverts = 1U << 30,       // an array, to another type
  kAwaitsOneTask = 1U << 31,  // a future, or a pool's call that returns a task's result
};
}  // namespace purpose

struct FrameNames {
  std::string_view function;
  std::string_view module;
  std::string_view file;
  bool is_python = false;
};

Purposes purposes_of(const FrameNames& frame);

// A stub's caller has the kernel's name and line, but is not where the program launched it. It may have left
// no frame, having ended with a jump.
bool stands_in_for_kernel(std::string_view caller, std::string_view stub);

// Whether it is only an address, a label, or a step by which Python hands a call on.
bool says_nothing_of_work(std::string_view function);

// Whether it is one of the C library's inner functions, which have no names without its debug file.
bool is_unnamed_in_libc(std::string_view function);

// Whether it waits for a lock inside the C library, as those of rand and of a FILE, which no hook sees.
bool is_private_lock(std::string_view function);

// Whether the instruction, as it is disassembled, changes memory atomically.
bool is_atomic_instruction(std::string_view text);

// Whether the kernel is a library's tuned matrix product, which keeps few waves resident on purpose.
bool is_tuned_matrix_kernel(std::string_view name);

}  // namespace wavelens::format
