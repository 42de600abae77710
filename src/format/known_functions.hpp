// What the well-known functions of system libraries and frameworks are for, so that no analysis has to know
// their makers.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavelens::format {

// A set of these.
using Purposes = uint64_t;

namespace purpose {
enum : Purposes {
  kAllocates = 1ULL << 0,   // or frees
  kMovesBytes = 1ULL << 1,  // a system call on a file, pipe or socket
  kReads = 1ULL << 2,       // or accepts a connection: another process can keep it waiting
  kSleeps = 1ULL << 3,      // for a set time
  kAwaits = 1ULL << 4,      // blocks until another thread or process has done something
  kLocks = 1ULL << 5,       // takes or releases a mutex, or its like
  kTakesGil = 1ULL << 6,
  kMeets = 1ULL << 7,       // at a barrier
  kIdles = 1ULL << 8,       // waits for others even while it runs
  kMaySpin = 1ULL << 9,     // by its name, a wait that keeps its processor
  kLoadsData = 1ULL << 10,  // a framework's input pipeline
  kStartsUp = 1ULL << 11,   // or shuts down: loading, importing, and a runtime's first and last calls
  kCallsGpu = 1ULL << 12,
  kCallsMpi = 1ULL << 13,
  kIsProfiler = 1ULL << 14,         // wavelens's own code, and the vendors' that it uses
  kIsSystem = 1ULL << 15,           // not the place to change anything
  kIsGenerated = 1ULL << 16,        // code that was made at run time, and has no name
  kManagesWorkers = 1ULL << 17,     // starts or stops those of an input pipeline
  kLaunchesForCaller = 1ULL << 18,  // a compiler's stub: see stands_in_for_kernel
  kStaysInProcess = 1ULL << 19,     // a wait that only a thread of the same process ends
  kCopiesObject = 1ULL << 20,       // or destroys one, which is its caller's doing
  kPlansGpuWork = 1ULL << 21,  // a library that chooses, compiles and loads kernels as they are first needed
  kReturnsPages = 1ULL << 22,  // to the kernel
  kBeginsChild = 1ULL << 23,   // a forked process's first frame: the callers are its parent's
  kUsesWorkers = 1ULL << 24,   // either end of an input pipeline that has worker processes
  kMakesSamples = 1ULL << 25,  // the part of an input pipeline that calls the user's data set
  kAwaitsChild = 1ULL << 26,
  kFrees = 1ULL << 27,
  kMapsPages = 1ULL << 28,  // a system call that may fill them too
  kThrows = 1ULL << 29,
  kConverts = 1ULL << 30,       // an array, to another type
  kAwaitsOneTask = 1ULL << 31,  // a future, or a pool's call that returns a task's result
  kServesBatches = 1ULL << 32,  // what a worker process of an input pipeline runs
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
