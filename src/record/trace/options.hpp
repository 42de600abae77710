#pragma once

#include <cstdint>
#include <functional>

#include "base/pattern.hpp"

namespace wavelens::record {

// Which functions have every call recorded.
struct TraceOptions {
  NameFilter functions;  // by the names that reports show
  NameFilter modules;    // by path
  NameFilter files;      // by the path of the source
  uint64_t least_bytes = 0;

  // A call beyond one of these is counted, and has no span. 0 is no limit.
  uint32_t most_depth = 0;
  int64_t least_ns = 0;
  int64_t throttle_ns = 0;  // a hot function whose calls take less on average

  // Set when an instrumented file has started the recorder. It gives the selection in a module, or null.
  std::function<const TraceOptions*(const std::string& path)> built_into;

  bool is_on() const { return !functions.included.empty(); }
};

}  // namespace wavelens::record
