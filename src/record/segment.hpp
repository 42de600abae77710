#pragma once

#include <memory>

#include "format/ring.hpp"
#include "format/session.hpp"

namespace wavelens::record {

// The recorder's mapping of a process's shared memory.
class Segment {
 public:
  // Null unless the memory is what the message says, and cannot shrink.
  static std::unique_ptr<Segment> map(int fd, const ring::Hello& hello);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment();

  ring::SegmentHeader& header() const { return *reinterpret_cast<ring::SegmentHeader*>(bytes_); }
  size_t ring_bytes() const { return ring_bytes_; }
  size_t rings_in_use() const;
  ring::Reader reader(size_t index) const;

  // Drops the rings from the recorder's page tables, which would otherwise grow with the number of threads.
  void release_pages() const;

 private:
  Segment(uint8_t* bytes, size_t ring_count, size_t ring_bytes)
      : bytes_(bytes), ring_count_(ring_count), ring_bytes_(ring_bytes) {}

  uint8_t* bytes_;
  size_t ring_count_;
  size_t ring_bytes_;
};

}  // namespace wavelens::record
