// What the kernel is asked to count for an event that the user named.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavelens::record {

// The fields of perf_event_attr that tell one event from another.
struct Encoding {
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  bool in_user = true;
  bool in_kernel = false;
};

struct EventTerm {
  Encoding encoding;
  int64_t factor = 1;
};

struct Event {
  std::string name;
  std::string source;  // "kernel", "libpfm4" or "PAPI"
  std::string description;
  std::vector<EventTerm> terms;  // it is their sum; only a PAPI preset has more than one
  std::string flaw;              // why it has no terms, although its name is known
  bool is_misspelt = false;      // the flaw is in the masks or modifiers that follow the name

  bool is_sampled = false;
  uint64_t period = 0;    // 0 for the default
  std::string unsampled;  // why it is only counted, although sampling was asked for
};

// What stands in the way of something. There is nothing if the cause is empty.
struct Obstacle {
  std::string cause;
  std::string remedy;

  explicit operator bool() const { return !cause.empty(); }
};

}  // namespace wavelens::record
