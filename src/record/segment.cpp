#include "record/segment.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "base/file.hpp"

namespace wavelens::record {

std::unique_ptr<Segment> Segment::map(int fd, const ring::Hello& hello) {
  const size_t size = ring::kHeaderBytes + size_t{hello.ring_count} * hello.ring_bytes;
  const int seals = fcntl(fd, F_GET_SEALS);
  if (hello.ring_count > ring::kRingsPerSegment || hello.ring_bytes < ring::kSmallestRingBytes ||
      !std::has_single_bit(hello.ring_bytes) || seals < 0 || (seals & F_SEAL_SHRINK) == 0 ||
      file_size(fd) < size) {
    return nullptr;
  }
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (bytes == MAP_FAILED) return nullptr;
  return std::unique_ptr<Segment>(
      new Segment(static_cast<uint8_t*>(bytes), hello.ring_count, hello.ring_bytes));
}

Segment::~Segment() {
  munmap(bytes_, ring::kHeaderBytes + ring_count_ * ring_bytes_);
}

size_t Segment::rings_in_use() const {
  return std::min<size_t>(header().rings_in_use.load(std::memory_order_acquire), ring_count_);
}

ring::Reader Segment::reader(size_t index) const {
  return {header().rings[index], bytes_ + ring::kHeaderBytes + index * ring_bytes_, ring_bytes_};
}

void Segment::release_pages() const {
  madvise(bytes_ + ring::kHeaderBytes, ring_count_ * ring_bytes_, MADV_DONTNEED);
}

}  // namespace wavelens::record
