#pragma once

#include <sys/mman.h>

#include <cstring>

#include "base/raw_syscall.hpp"
#include "unwind/unwinder.hpp"

namespace wavelens::runtime {

// Grows by mapping pages, which is safe in a signal handler. It is reused and never freed.
class FrameBuffer final : public unwind::Frames {
 public:
  FrameBuffer() {
    data_ = first_frames_;
    capacity_ = sizeof first_frames_ / sizeof *data_ / 2;
  }
  FrameBuffer(const FrameBuffer&) = delete;
  FrameBuffer& operator=(const FrameBuffer&) = delete;

 private:
  bool grow() override {
    const size_t bytes = capacity_ * sizeof *data_;
    void* larger = raw_mmap(8 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
    if (larger == nullptr) return false;
    std::memcpy(larger, data_, bytes);
    std::memcpy(static_cast<uint8_t*>(larger) + 4 * bytes, stack_pointers(), bytes);
    if (data_ != first_frames_) raw_syscall(SYS_munmap, data_, 2 * bytes);
    data_ = static_cast<uint64_t*>(larger);
    capacity_ *= 4;
    return true;
  }

  uint64_t first_frames_[2 * 128];
};

}  // namespace wavelens::runtime
