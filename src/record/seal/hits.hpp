#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <map>
#include <string>

#include "base/hash.hpp"
#include "format/vocabulary.hpp"

namespace wavelens::record {

struct ModuleHits {
  format::Module module;
  // The module's file (the perf map, for generated code) if the recorder holds it open, which outlasts its
  // deletion. Not owned. Otherwise -1, and sealing goes by the path and checks the id.
  int fd = -1;
  // For each address on any stack, the number of samples and spans whose stack ends there. In a Python
  // file they are lines.
  tsl::robin_map<uint64_t, uint64_t, MixedHash> addresses;
  // The number whose stack goes on from there. Recursion counts each time.
  tsl::robin_map<uint64_t, uint64_t, MixedHash> calls;

  uint64_t samples() const;
};

// By module id.
using Hits = std::map<std::string, ModuleHits>;

void add_hits(Hits& hits, const format::Batch& batch);

}  // namespace wavelens::record
