#pragma once

#include <poll.h>

#include <cstdint>
#include <vector>

namespace wavelens::record {

// Something that the recorder's one thread does beside draining the rings. None may block for long.
class Chore {
 public:
  static constexpr int64_t kNever = INT64_MAX;

  virtual ~Chore() = default;

  // Called whenever the recorder wakes, for whatever reason. Returns the monotonic time by which it must be
  // called again.
  virtual int64_t attend(int64_t now_ns) = 0;
  // The descriptors that should wake the recorder.
  virtual void add_waits(std::vector<pollfd>& /*waits*/) const {}
  // Before the streams are flushed to be read. If the recording goes on in the background, so does the chore.
  virtual void conclude() {}
};

}  // namespace wavelens::record
