// meta.db: the metrics and the tree of contexts, which the other files refer to by number.
#pragma once

#include <tsl/robin_map.h>

#include <string>
#include <vector>

#include "import/hpctoolkit/db_file.hpp"
#include "import/trace/trace.hpp"

namespace wavelens::importers::hpctoolkit {

struct Measure {
  std::string name;
  std::string_view unit;
  double scale = 1;  // to that unit
};

struct Context {
  uint32_t parent = 0;  // an index; the first context is the whole program
  StackId stack = 0;
  // Its innermost frame and the path above that. A line changes the frame, where a call or loop adds one.
  Frame frame;
  StackId callers = 0;
  StringId function = 0;  // which, unlike the frame's, is never a loop
  // At or below a placeholder such as "<gpu kernel>": that name, and the path that launched the work.
  StringId gpu_operation = 0;
  StackId launch = 0;
};

struct Meta {
  std::vector<std::string> identifier_kinds;
  std::vector<Measure> measures;
  tsl::robin_map<uint16_t, uint32_t> measure_of_inclusive;  // by the number that its inclusive values have
  std::vector<Context> contexts{Context{}};
  tsl::robin_map<uint64_t, uint32_t, MixedHash> context_index{{0, 0}};  // by number
};

constexpr std::string_view kKernelPlaceholder = "<gpu kernel>";

// Throws Damage.
Meta read_meta(DbFile& file, Trace& trace);

}  // namespace wavelens::importers::hpctoolkit
