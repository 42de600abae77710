// What an instrumented file, the recorder that it starts and the runtime say to one another.
#pragma once

#include <cstdint>

namespace wavelens::instrument {

// It begins the code that is added to a file. Addresses are the file's own, and 0 where there is none.
struct StubHead {
  static constexpr char kMagic[] = "wavelens stub 1";

  char magic[sizeof kMagic];
  uint64_t address;  // of this
  // What the loader would have called, had the stub not taken its place.
  uint64_t init;
  uint64_t preinit_array;
  uint64_t preinit_count;
  // The recorder's command line, from here. Each word ends in a zero byte.
  uint32_t words_offset;
  uint32_t words_size;
  uint64_t is_library;
};
static_assert(sizeof(StubHead) == 64, "stub.ld leaves this much room");

// A copy outlives the wavelens that made it, so what follows must not change.
//
// Its recorder's command line is the command's path, this word, "record" and options. The stub adds "--", the
// kind, its pid, the address of its head, and a descriptor for the answer, all in decimal.
constexpr char kServeWord[] = "serve-instrumented";
constexpr char kProgramKind[] = "program";
constexpr char kLibraryKind[] = "library";
// The answer is words that end in zero bytes, and then an empty one. The first is the library that brings
// the runtime into a running process, or this if nothing will be recorded. The rest are variables to set.
constexpr char kDeclined[] = "-";
// With any value of the session's variable, no file starts a recorder.
constexpr char kNoSession[] = "WAVELENS_SESSION=off";

// The pid of the process that started its own recorder. Nothing else waits for that recorder, and a job may
// be killed as soon as its ranks end, so this process does: as it exits it sends a Farewell, and reads until
// the connection is closed.
constexpr char kServedVariable[] = "WAVELENS_SERVED";
constexpr char kFarewellSuffix = '.';  // its abstract socket has the name of the session's, and then this

struct Farewell {
  uint64_t token;
  int64_t exit_code;
};

}  // namespace wavelens::instrument
