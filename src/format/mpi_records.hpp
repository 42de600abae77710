// The records of the MPI topic. Each is an EventHead, the ticks at which its call began, and then Parts. The
// head's number is the function's (mpi_functions.hpp) with the flags below, and its ticks are when it was
// written, which is before the program can act on the call's result.
//
// Handles and ranks are the program's own. The recorder knows what they stand for.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavelens::mpi {

enum class Event : uint8_t {
  kEnter,  // a call that may block, with its call path
  kLeave,
  kWhole,      // both at once
  kMoreParts,  // the first ones of the ring's next record
  kFirstPoll,  // the first of a tally of calls that found nothing, with its call path
  kTallies,    // one part for each kFirstPoll since the last, in their order
  kCount,
};

constexpr uint32_t kFunctionMask = 0xFFFF;
constexpr uint32_t kInPause = 1 << 16;  // it only keeps the numbers right
constexpr uint32_t kFailed = 1 << 17;   // it started nothing

constexpr int32_t kNoRank = -1;  // MPI_PROC_NULL, or a process of another job
constexpr int32_t kAnyRank = -2;
constexpr int32_t kAnyTag = -1;  // or none
constexpr int64_t kNoBytes = -1;
constexpr size_t kMostTallies = 16;

enum class PartKind : uint8_t {
  // What the call does. The handle is a communicator, a window, a file or 0.
  kAbout,
  kSend,
  kReceive,
  kCollective,  // the peer is the root, and the tag is a format::Flow
  kOneSided,    // the tag is the value of format::value::kOneSided
  kFreed,

  // How that went. The peer, the tag and the bytes are from a status.
  kStatus,
  kRequest,  // it goes on under this handle, which may be a matched message's
  kMatched,  // the call takes over the receive of this message

  // What it does to earlier requests.
  kStart,
  kDone,
  kDoneIfNotCancelled,  // the status says that it was, which means something only for a receive
  kCancel,
  kFreeRequest,

  // New communicators. Members come first, as `bytes` ranks of the world, from `peer` in steps of `tag`.
  kMembers,
  kRemoteMembers,
  kChild,
  kDuplicate,  // with no members given
  kJoined,     // the tag tells apart those that threads may make at once
  kWorld,      // the peer is this process's rank, and the tag is how many there are
  kSelf,

  kTally,  // the handle is the number of calls, and the bytes are their ticks
};

class Part {
 public:
  Part() = default;
  Part(PartKind kind, uint64_t its_handle, int32_t its_peer = kNoRank, int32_t its_tag = kAnyTag,
       int64_t bytes = kNoBytes)
      : handle(its_handle),
        peer(its_peer),
        tag(its_tag),
        bytes_and_kind_(static_cast<uint64_t>(bytes) << 8 | static_cast<uint8_t>(kind)) {}

  PartKind kind() const { return static_cast<PartKind>(bytes_and_kind_ & 0xFF); }
  int64_t bytes() const { return static_cast<int64_t>(bytes_and_kind_) >> 8; }

  uint64_t handle;
  int32_t peer;
  int32_t tag;

 private:
  uint64_t bytes_and_kind_;
};

}  // namespace wavelens::mpi
