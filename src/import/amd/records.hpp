// What AMD's profilers tell, in whichever format. A number that a file lacks is kUntold.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "import/trace/trace.hpp"

namespace wavelens::importers::amd {

constexpr int64_t kUntold = -1;

struct Times {
  int64_t start = 0;
  int64_t end = 0;

  int64_t duration() const {
    const auto near = [](int64_t time) {
      return std::clamp(time, -Trace::kFurthestTime, Trace::kFurthestTime);
    };
    return near(end) - near(start);
  }
};

// A processor: a GPU by its number among the GPUs, or the host.
struct Agent {
  static constexpr int32_t kHost = -1;

  static Agent gpu(int64_t number) {
    return {static_cast<int32_t>(std::clamp<int64_t>(number, 0, INT32_MAX))};
  }
  bool is_gpu() const { return device != kHost; }

  int32_t device = kHost;
};

struct Counter {
  StringId name = 0;
  double value = 0;
};

// The readings of one dispatch. Those of one name, as from each instance of a hardware block, add up.
class Counters {
 public:
  void add(StringId name, double value) {
    if (list_.empty() || list_.back().name != name) list_.push_back({name});
    list_.back().value += value;
  }
  // One for each name, in the order of their ids.
  const std::vector<Counter>& summed();
  // Takes those of another pass that this one lacks.
  void complete_from(Counters& other);

 private:
  std::vector<Counter> list_;
};

struct Kernel {
  StringId name = 0;
  int64_t vector_registers = kUntold;
  int64_t accumulation_registers = kUntold;
  int64_t scalar_registers = kUntold;
};

struct Dispatch {
  Kernel kernel;
  int64_t id = kUntold;  // it rises in the order of launching
  Agent agent;
  int64_t queue = 0;
  Times times;
  bool has_times = true;
  uint64_t correlation = 0;                                      // that of the call which caused it
  std::array<int64_t, 3> work_items{kUntold, kUntold, kUntold};  // of the whole grid
  std::array<int64_t, 3> block{kUntold, kUntold, kUntold};
  int64_t shared_bytes = kUntold;
  int64_t scratch_bytes = kUntold;
  bool is_from_graph = false;
  Counters counters;
};

// The numbers among a call's or a copy's.
struct Arguments {
  int64_t bytes = kUntold;
  std::vector<Value> values;
};

struct Call {
  std::string_view domain;     // such as "HIP_RUNTIME_API" or "MARKER_CORE_API"
  std::string_view operation;  // the function
  std::string_view message;    // of a marker
  int64_t thread = kUntold;
  Times times;
  uint64_t correlation = 0;
  Counters counters;
  Arguments arguments;
  uint64_t cause = 0;     // the correlation of another call
  bool is_cause = false;  // of another call
};

struct Copy {
  std::string_view direction;  // in the file's words
  Agent source;
  Agent target;
  int64_t bytes = kUntold;
  Times times;
  uint64_t correlation = 0;
  bool is_memset = false;  // `direction` is then its name
  std::vector<Value> values;
};

struct MemoryChange {
  bool is_free = false;
  bool is_scratch = false;
  Agent agent;
  uint64_t block = 0;  // its address, or for scratch its queue
  int64_t bytes = kUntold;
  int64_t time = 0;
  uint64_t correlation = 0;
  bool is_size_unknown = false;  // and not merely left to the allocation
};

struct PcSample {
  int64_t time = 0;
  int64_t dispatch = kUntold;
  StringId code_object = 0;
  int64_t offset = kUntold;
  std::string_view instruction;
  std::string_view source;  // "file:line"
  int64_t was_issued = kUntold;
  std::string_view stall_reason;
};

}  // namespace wavelens::importers::amd
