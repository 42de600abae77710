#pragma once

#include <atomic>

#include "format/ring.hpp"
#include "runtime/settings.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::runtime {

// A process's link to the recorder: it makes the shared segments, and hands out their rings.
class Channel {
 public:
  // `arguments` and `environment` may be null.
  bool open(const Settings& settings, char* const* arguments, char* const* environment);
  // In the child of a fork: lets go of the parent's segments and makes new ones.
  bool reopen();

  // Calls must not overlap.
  bool claim_ring(ring::Writer& writer);

  struct Answer {
    uint32_t number = 0;
    long fd = -1;
  };

  // For the tracer, on any thread. A question is `head` and then `tail`.
  bool send_call_ring(long memory_fd) const;
  Answer ask(ring::Purpose purpose, std::string_view head, std::string_view tail) const;

  // These may be called from anywhere once the channel is open, even a child that shares its memory.
  ring::SegmentHeader& header() const { return *segments_[0]; }
  bool is_abandoned() const { return header().is_abandoned.load(std::memory_order_relaxed) != 0; }
  uint32_t pauses() const { return header().pauses.load(std::memory_order_relaxed); }
  void count(ring::Mishap mishap) const {
    header().mishaps[static_cast<size_t>(mishap)].fetch_add(1, std::memory_order_relaxed);
  }

 private:
  static constexpr size_t kMaxSegments =
      (size_t{1} << 22) / ring::kRingsPerSegment;  // one ring for each possible tid

  static constexpr long kNoFd = -1;

  void keep_launcher_variables(char* const* environment);
  bool start(long executable_fd, uint32_t pauses);
  bool choose_segment_size();
  bool add_segment(long executable_fd);
  struct Message {
    ring::Purpose purpose;
    std::string_view head;
    std::string_view tail;
    long first_fd = kNoFd;
    long second_fd = kNoFd;
  };
  bool send(const TransientFd& socket, const Message& message) const;
  bool receive(const TransientFd& socket, Answer& answer) const;
  size_t segment_bytes() const { return ring::kHeaderBytes + size_t{hello_.ring_count} * hello_.ring_bytes; }

  const Settings* settings_;
  ring::Hello hello_;
  char command_[ring::kLongestCommand];
  size_t command_size_;
  char variables_[ring::kMostVariableBytes];
  size_t variables_size_;
  uint32_t first_pauses_;
  ring::SegmentHeader* segments_[kMaxSegments];
};

}  // namespace wavelens::runtime
