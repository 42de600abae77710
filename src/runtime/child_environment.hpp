#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "base/program_kind.hpp"
#include "runtime/preloaded_probes.hpp"

namespace wavelens::runtime {

// As they stand in LD_PRELOAD: the probes, of which any may be empty, and then the runtime.
using OwnLibraries = std::array<std::string_view, kPreloadedProbeCount + 1>;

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
  OwnLibraries libraries_;
};

}  // namespace wavelens::runtime
