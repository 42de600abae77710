// What the function tracer and the recorder share: the plans that say how to patch a module, and the rings of
// entries and exits. Both sides come from the same build.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace wavelens::ring {

// Functions are numbered from 1 across a recording's modules.
constexpr unsigned kFunctionBits = 22;
constexpr uint32_t kMostFunctions = 1U << kFunctionBits;

enum class CallStep : uint8_t {
  kEnter,         // `place` is that of the return address
  kTailEnter,     // by a jump from a traced function, and one exit will end both
  kExit,          // of whatever entered at `place`
  kCount,         // an entry that will have no exit, and has no time
  kCountOnly,     // the same, since the caller may not be tampered with
  kHookEnter,     // like kEnter, but it ends with kHookExit
  kHookExit,      // of the function; `place` is its stack pointer, or 0
  kLooseEnter,    // an inlined or Python function, which has no place. It ends with kHookExit.
  kApartEnter,    // the same where the interpreter is traced too, whose calls do not nest with Python's
  kUntimedEnter,  // in place of one of the last three, for its exit to match. `place` has the flags below.
  kApartExit,
  kThread,  // the ring has a new writer: `place` is the top of its stack, and the ticks are its tid
};

constexpr unsigned kUntimedIsCounted = 1;
constexpr unsigned kUntimedIsApart = 2;

struct CallEvent {
  static constexpr unsigned kTickBits = 48;
  static constexpr unsigned kKindShift = kFunctionBits;
  static constexpr unsigned kLapShift = kKindShift + 4;

  uint64_t place_and_ticks;  // the ticks' top 16 bits are the lowest
  uint32_t low_ticks;
  uint32_t code;  // lap, kind and function. It is stored last, and the lap tells it from an old one.

  uint64_t place() const { return place_and_ticks >> 16; }
  uint64_t ticks() const { return (place_and_ticks & 0xFFFF) << 32 | low_ticks; }
  uint32_t function() const { return code & (kMostFunctions - 1); }
  CallStep kind() const { return static_cast<CallStep>(code >> kKindShift & 15); }
};

// One thread at a time writes it. A signal handler may interrupt that and write too, so an event's slot is
// claimed by one instruction and filled after, and no count of written events is kept.
struct CallRing {
  static constexpr unsigned kSizeBits = 22;
  static constexpr uint64_t kBytes = uint64_t{1} << kSizeBits;
  static constexpr uint64_t kFirstPosition = kBytes;  // so that a zero is of no lap
  static constexpr size_t kMostThrottled = 16000;

  // Positions count bytes.
  static constexpr uint32_t lap_of(uint64_t position) {
    return static_cast<uint32_t>(position >> kSizeBits) << CallEvent::kLapShift;
  }
  CallEvent& at(uint64_t position) { return events[position % kBytes / sizeof(CallEvent)]; }

  // Set by the recorder.
  std::atomic<uint64_t> bytes_read;
  std::atomic<uint32_t> throttled_count;
  uint32_t throttled[kMostThrottled];  // functions that are from now on only to be counted

  alignas(4096) CallEvent events[kBytes / sizeof(CallEvent)];
};

// A patched function begins with a jump to its trampoline. The head of that goes to the tracer, which comes
// back to the body: the instructions that the jump displaced, and a jump to the rest. That is x86-64's
// layout. On the other processors the tracer writes all the code (probes/trace/link_register/code.cpp).
struct Trampoline {
  static constexpr size_t kJumpBytes = 5;
  static constexpr size_t kHookField = 10;  // in the head: the distance to a pointer to the tracer's entry

  uint8_t head[14];
  uint8_t displaced_bytes;
  uint8_t pushed_at;  // where a displaced call has stored its return address; 0 if there is none
  uint32_t function;
  uint8_t body[30];
  // Where the instruction went that was at each offset in the jump, or 0. The last is for the first that
  // stayed.
  uint8_t moved_to[kJumpBytes + 1];
  uint64_t resume;  // the address of that one
};
static_assert(sizeof(Trampoline) == 64);

struct Patch {
  uint64_t address;
  uint8_t original[Trampoline::kJumpBytes + 14];  // all that is displaced or overwritten
  uint8_t original_size;
  // Offsets of the 32-bit distances to the module, or 0. They are planned as if the trampoline were at ELF
  // address 0.
  uint8_t distances[4];
  bool is_only_landmark;  // the user did not choose it
  bool restores_caller;   // it is not traced, but ends the calls that have jumped to it
  Trampoline trampoline;  // with an ELF address, and the function's index in the plan
};

// A function that calls the hooks of -finstrument-functions.
struct HookedFunction {
  uint64_t address;
  uint32_t function;
  // Its own call of the entry hook returns this far into it. Any other is by an inlined copy. 0 if it is not
  // known.
  uint32_t entered_at;
  // Where its frame then ends: this far above the frame pointer or the stack pointer.
  uint32_t frame_end_offset;
  bool is_from_frame_pointer;
};

// Followed by the patches and the hooked functions, both by address.
struct PlanHeader {
  uint32_t first_function;
  uint32_t patch_count;
  uint32_t hooked_count;
  uint32_t is_built_in;  // the module is an instrumented file
};

// A traced call returns to a stub that belongs to its call site. The true return address is kept kToSite
// above it.
namespace stub {
constexpr size_t kBytes = 16;
constexpr uint32_t kToSite = 1U << 24;
// On x86-64 the stub makes the call again, so that the return is predicted. Elsewhere it is one call, and
// zeros.
constexpr uint8_t kStart[] = {0xFF, 0x54, 0x24, 0xE8, 0xFF, 0x35};  // call *-24(%rsp); push DISTANCE(%rip)
constexpr size_t kReturnsAt = 4;
constexpr size_t kPushedAt = 10;  // the true return address is on the stack again
}  // namespace stub

}  // namespace wavelens::ring
