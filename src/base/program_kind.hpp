// Whether a program can take the injected runtime. Allocates nothing, so it may run between vfork and exec.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavelens {

enum class ProgramKind : uint8_t {
  kLoadsRuntime,  // or nothing could be learned of it
  kStatic,        // ignores LD_PRELOAD, but passes it on to its children
  kForeign,       // another C library or word size: its loader would fail or complain
  kPrivileged,    // set-user-ID or set-group-ID
};

// `path` is relative to `directory_fd`; an empty one means that file itself. A script is judged by its
// interpreter.
ProgramKind program_kind(int directory_fd, const char* path);

// Finds what execvp would run, given the value of PATH or null. False if there is nothing, or it does not
// fit.
bool find_in_path(const char* name, const char* search_path, char* found, size_t capacity);

}  // namespace wavelens
