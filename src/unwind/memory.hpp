#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace wavelens::unwind {

// The memory of the thread being unwound. Any address may be asked for, and none may fault.
class Memory {
 public:
  virtual bool read(uint64_t address, void* out, size_t size) = 0;

  bool read_word(uint64_t address, uint64_t& out) {
    const uint64_t offset = address - window_start_;
    if (offset >= window_limit_) return read(address, &out, sizeof out);
    std::memcpy(&out, window_ + offset, sizeof out);
    return true;
  }

 protected:
  ~Memory() = default;

  // Says that these addresses can be read at `bytes` with no further check. Meant for the stack.
  void set_window(uint64_t start, const uint8_t* bytes, size_t size) {
    window_start_ = start;
    window_ = bytes;
    window_limit_ = size < sizeof(uint64_t) ? 0 : size - sizeof(uint64_t) + 1;
  }

 private:
  uint64_t window_start_ = 0;
  uint64_t window_limit_ = 0;
  const uint8_t* window_ = nullptr;
};

}  // namespace wavelens::unwind
