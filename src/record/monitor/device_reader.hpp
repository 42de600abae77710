#pragma once

#include "base/file.hpp"
#include "base/ticks.hpp"
#include "record/monitor/device_library.hpp"

namespace wavelens::record {

// Reads devices in a process of its own. So a vendor's library that blocks or crashes costs only its
// counters, and the recorder stays one thread, which may fork. The process ends when the last copy of this is
// gone.
class DeviceReader {
 public:
  struct Question {
    ring::DeviceKey device = 0;  // 0 for the one behind the node
    unsigned nvidia_node = 0;    // the N of /dev/nvidiaN

    bool operator==(const Question&) const = default;
  };

  struct Answer {
    Question question;
    ring::DeviceKey device;
    int64_t asked_ns;  // monotonic
    uint64_t ticks;
    std::optional<DeviceValues> values;
    char obstacle[256];  // why there are none; empty if the device's vendor has no such library
    char remedy[256];
  };

  explicit DeviceReader(TickSource ticks);

  // Neither blocks. Each question gets one answer, in order.
  bool ask(const Question& question);
  std::optional<Answer> take_answer();

  // Readable when there is an answer. Negative once the process has ended, or if it could not be started.
  int fd() const { return socket_.get(); }

 private:
  Fd socket_;
};

}  // namespace wavelens::record
