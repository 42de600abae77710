// The records in a ring. A ring has state, which records change and later ones rely on: the thread that is
// writing, a table of modules, tables of names and of Python code, and the current call stack.
#pragma once

#include <cstddef>
#include <cstdint>

#include "format/elf_image.hpp"

namespace wavelens::ring {

enum class Kind : uint32_t {
  kThread = 1,
  kModule,
  kName,
  kStack,
  kSample,
  kLoss,
  kTopic,
  kPythonCode,
  kThreadEnd
};

// A frame is a slot in the ring's table of modules, in the top byte, and an ELF address in that module.
constexpr unsigned kSlotShift = 56;
constexpr uint64_t kAddressMask = (uint64_t{1} << kSlotShift) - 1;
constexpr unsigned kGeneratedCodeSlot = 0;  // the address is absolute
constexpr unsigned kPythonSlot = 254;       // the address is a slot for code, and an instruction's index
constexpr unsigned kLabelSlot = 255;        // the address is a Label

enum class Label : uint8_t { kIncompleteStack, kLoading, kTooShort, kSignalBlocked, kCount };

constexpr uint64_t label_frame(Label label) {
  return uint64_t{kLabelSlot} << kSlotShift | static_cast<uint64_t>(label);
}

constexpr size_t kPythonCodeSlots = 4096;

constexpr uint64_t python_frame(uint64_t code_slot, uint64_t instruction) {
  return uint64_t{kPythonSlot} << kSlotShift | code_slot << 32 | instruction;
}

// Followed by the name, the file and the line table, as CPython holds them.
struct PythonCodeRecord {
  static constexpr Kind kKind = Kind::kPythonCode;
  uint32_t slot;
  uint32_t first_line;
  uint32_t name_bytes;
  uint32_t file_bytes;
  uint8_t name_width;  // bytes for each character
  uint8_t file_width;
  uint8_t minor_version;
};

// The thread's clocks at one moment.
struct ThreadClocks {
  uint64_t ticks;
  int64_t cpu_ns;
  int64_t waits;        // how often it has blocked
  int64_t runnable_ns;  // 0 where it was not read
};

// The thread will run no more of this program. It may yet, if an exec fails.
struct ThreadEndRecord {
  static constexpr Kind kKind = Kind::kThreadEnd;
  ThreadClocks clocks;
};

// The name of a thread that is wavelens's own, and whose waiting is no part of the program's.
constexpr char kOwnThreadName[] = "wavelens-gpu";

struct ThreadRecord {
  static constexpr Kind kKind = Kind::kThread;
  uint32_t tid;
  uint32_t is_new;  // otherwise it has only been renamed
  char name[16];
  ThreadClocks start;
};

// Followed by the path.
struct ModuleRecord {
  static constexpr Kind kKind = Kind::kModule;
  uint32_t slot;
  uint32_t build_id_size;
  uint8_t build_id[format::kLongestBuildId];
  uint64_t fingerprint;  // see elf_image.hpp
  uint64_t start;        // where its ELF header is in the process
};

constexpr size_t kNameSlots = 1024;
constexpr size_t kLongestName = 16384;

// Followed by the text.
struct NameRecord {
  static constexpr Kind kKind = Kind::kName;
  uint64_t slot;
};

// Keeps the outermost frames of the current stack. Followed by frames to put on them, outermost first.
struct StackRecord {
  static constexpr Kind kKind = Kind::kStack;
  uint64_t kept;
};

// CPU time of the current stack.
struct SampleRecord {
  static constexpr Kind kKind = Kind::kSample;
  enum Flags : uint64_t {
    kGuessed = 1,           // see unwind::Outcome
    kIncludesOldImage = 2,  // the time is all that the thread has used, before its exec too
    kLikeTheLast = 4,       // of a recent sample's stack instead, as the current one may be an event's
    kUntypical = 8,         // of a place where the thread seldom is: kLikeTheLast passes it over
    kInFault = 16,          // the kernel was handling a page fault
  };
  uint64_t ticks;
  int64_t cpu_ns;
  uint64_t flags;
};

// A subject whose records only its own writer and reader understand.
enum class Topic : uint64_t {
  kHeap,
  kIo,
  kLock,
  kAnnotation,
  kCausal,
  kEvent,
  kGpu,
  kMpi,
  kOpenMp,
  kCrash,
  kCount
};

// Followed by the topic's own bytes, which may be about the current stack.
struct TopicRecord {
  static constexpr Kind kKind = Kind::kTopic;
  Topic topic;
};

// Followed by source, reason and remedy, each ending in a zero byte.
struct LossRecord {
  static constexpr Kind kKind = Kind::kLoss;
  uint64_t count;
};

}  // namespace wavelens::ring
