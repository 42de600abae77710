// The records of the OpenMP topic. Each is an EventHead and one word. They are written in pauses too, since a
// region that began in one may last for the rest of the run.
#pragma once

#include <cstdint>

namespace wavelens::ring {

enum class OpenMpEvent : uint8_t {
  kFork,    // the word is a number for the region, not 0. It is published before any thread enters that.
  kMember,  // the thread begins its part of that region. The number is the size of the team.
  kJoin,    // the thread's innermost region ends, for all of the team
  kEnter,   // the number is a Construct, and the word a lock's address
  kLeave,   // the same number. It may have no kEnter, and some of those have none of this.
  kCount,
};

constexpr uint32_t kOpenMpInPause = uint32_t{1} << 31;  // a flag in the number

// The rest of a kFork's number is how far the region's body lies from the return address, plus this. It is 0
// if that is not known. GCC gives the call the line of its function, so only the body tells regions apart.
constexpr int64_t kOpenMpBodyBias = int64_t{1} << 30;

enum class Construct : uint8_t {
  kParallel,
  kImplicitTask,
  kLoop,
  kSections,
  kTask,
  kTarget,
  kTargetData,
  kBarrier,
  kTaskwait,
  // These last until the thread may go in.
  kCritical,
  kLock,
  kOrdered,
  kCount,
};

}  // namespace wavelens::ring
