// The records of the heap, I/O, lock and annotation topics. Each is an EventHead, the words that its kind
// names, and then any text.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavelens::ring {

// A ring has a table of call paths and one of names, so that a repeated one is sent as its slot.
constexpr size_t kPathSlots = 8192;
constexpr size_t kPythonPathSlots = 16384;  // they follow those
constexpr size_t kSubjectSlots = 1024;

enum class PathUse : uint8_t {
  kNone,
  kCurrent,  // the ring's current stack, which also goes into the slot
  kOnce,     // the ring's current stack
  kSlot,
};

struct EventHead {
  uint64_t ticks = 0;
  uint32_t number = 0;
  uint8_t kind = 0;
  // The runtime fills in the rest.
  PathUse path_use = PathUse::kNone;
  uint16_t path_slot = 0;
};

template <class Kind>
constexpr EventHead event_head(Kind kind, uint64_t ticks, uint32_t number = 0) {
  return {ticks, number, static_cast<uint8_t>(kind)};
}

// The number is the slot of the file's name, and the words are the call's length in ticks, its bytes and an
// IoTag. Text is a new name for the slot: a path, or a zero byte and the address of a socket's peer.
enum class IoEvent : uint8_t {
  kName,  // no call: the name is given while the file is still open
  kRead,
  kWrite,
  kOther,
  kCopiedFrom,  // bytes that were read by a call which counts as a write to another file
};

// Calls that a stream's buffer serves come in sums. A sum belongs to the last single call with its number.
struct IoTag {
  uint32_t sum = 0;           // 0 for none
  uint16_t summed_calls = 0;  // 0 for a single call
  uint16_t is_inline = 0;     // the bytes were moved before this call, by code that made none
};

enum class LockKind : uint8_t { kMutex, kRwlock, kSpin, kCondition, kBarrier, kCount };

constexpr uint32_t kLockInPause = 1 << 8;

// The number is a LockKind and that flag, and the word is the lock's address. A release is published before
// it takes effect.
enum class LockEvent : uint8_t {
  kWait,
  kAcquired,
  kGaveUp,   // by a time limit, an error or cancellation
  kRelease,  // or a signal
  kBroadcast,
  kShared,  // a reader has got the lock
  kExit,
};

// The first word is an address. An allocation is published before the program learns of it, and a release
// before it takes effect, so the ticks put the events of one address in order.
enum class HeapEvent : uint8_t {
  kAllocate,         // the number is the size
  kAllocateWeighed,  // then the size, and the bytes that the block stands for
  kFree,
  kMap,       // then the size
  kUnmap,     // then the size
  kRemap,     // then the size. It counts only if the ring's last kUnmap removed anything.
  kUndoFree,  // the call that the ring's last kFree announced has failed
  kUndoUnmap,
  kReserve,  // then the size: addresses that cannot be touched
  kOpen,     // then the size. What it covers of reservations is allocated.
  kOpenInPause,
};

enum class Annotation : uint8_t {
  kBegin,  // the number is how many regions are open on the thread with this one, and the text is its name
  kEnd,    // the same number
  kStrayEnd,
  kMark,
  kCounter,  // the word is a double
  kThreadName,
  kThreadExit,
  kExit,
  kBytes,  // the word is how many the innermost region moves
};

constexpr size_t kLongestAnnotation = 1024;

}  // namespace wavelens::ring
