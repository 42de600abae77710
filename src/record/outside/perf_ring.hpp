#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/file.hpp"
#include "unwind/registers.hpp"

namespace wavelens::record {

// What threads have done besides running.
struct TaskNews {
  bool has_any = false;
  bool has_called_exec = false;
  std::vector<uint32_t> children;
};

// A perf event on another process's thread. After each period of its CPU time the kernel copies its registers
// and the top of its stack here. The thread gets no signal, and closing this leaves nothing behind.
class PerfRing {
 public:
  struct Sample {
    int64_t monotonic_ns;
    unwind::Registers registers;
    std::span<const uint8_t> stack;
  };

  // Null, with errno set, if it is refused.
  static std::unique_ptr<PerfRing> open(uint32_t tid, uint64_t period_ns);
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;
  ~PerfRing();

  // -1 once the thread has ended, when it would be ready for ever.
  int fd() const { return has_ended_ ? -1 : event_.get(); }
  // Without privilege, periods that end in the kernel give no sample.
  bool sees_kernel() const { return sees_kernel_; }
  void set_enabled(bool is_enabled) const;

  void drain(const std::function<void(const Sample&)>& visit, TaskNews& news);

 private:
  PerfRing(Fd event, uint8_t* mapping, size_t data_bytes, bool sees_kernel)
      : event_(std::move(event)), mapping_(mapping), data_bytes_(data_bytes), sees_kernel_(sees_kernel) {}

  Fd event_;
  uint8_t* mapping_;
  size_t data_bytes_;
  bool sees_kernel_;
  bool has_ended_ = false;
};

}  // namespace wavelens::record
