#pragma once

#include <cstddef>

#include "base/program_kind.hpp"

namespace wavelens::runtime {

// Whether a program started with this environment, as it stands, is recorded.
bool passes_on_runtime(char* const* environment);

// The environment for a program about to be started. It gets our variables back if they were cleared, and
// loses the runtime if that would make it fail or complain. The caller supplies the memory, from its stack,
// because this may run in a child of vfork.
class ChildEnvironment {
 public:
  ChildEnvironment(char* const* original, ProgramKind kind);

  size_t bytes_needed() const;
  char* const* build(void* memory) const;

 private:
  char* write_preload(char* out) const;

  char* const* original_;
  size_t count_ = 0;
  const char* preload_ = "";
  bool wants_runtime_;
};

}  // namespace wavelens::runtime
