// What an event's category and name mean to us.
#pragma once

#include <optional>
#include <vector>

#include "import/chrome/event.hpp"

namespace wavelens::importers::chrome {

enum class Side : uint8_t {
  kHost,
  kGpu,
  kLeftOut,  // the profiler's own
};

struct Meaning {
  Side side = Side::kHost;
  StringId category = 0;
  StringId name = 0;
  FrameId frame = 0;
  std::optional<Value> mark;  // what its name tells, as a value
};

class Meanings {
 public:
  explicit Meanings(Trace& trace) : trace_(trace), names_(trace) {}

  // Good until the next call.
  const Meaning& of(const Event& event);

 private:
  Meaning work_out(const Event& event);
  Meaning of_gpu_work(std::string_view category, StringId name);
  Frame python_frame(StringId name);

  Trace& trace_;
  GpuValueNames names_;
  PairIds ids_[2];  // by name and category, without and with a device
  std::vector<Meaning> known_;
};

}  // namespace wavelens::importers::chrome
