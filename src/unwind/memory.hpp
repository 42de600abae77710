#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace wavelens::unwind {

// Addresses that can be read with no further check: the stack, or a copy of it.
class Window {
 public:
  Window() = default;
  Window(uint64_t start, const uint8_t* bytes, size_t size)
      : start_(start), limit_(size < sizeof(uint64_t) ? 0 : size - sizeof(uint64_t) + 1), bytes_(bytes) {}

  bool read_word(uint64_t address, uint64_t& out) const {
    if (address - start_ >= limit_) return false;
    std::memcpy(&out, bytes_ + (address - start_), sizeof out);
    return true;
  }

 private:
  uint64_t start_ = 0;
  uint64_t limit_ = 0;
  const uint8_t* bytes_ = nullptr;
};

// The memory of the thread being unwound. Any address may be asked for, and none may fault.
class Memory {
 public:
  virtual bool read(uint64_t address, void* out, size_t size) = 0;

  bool read_word(uint64_t address, uint64_t& out) {
    return window_.read_word(address, out) || read(address, &out, sizeof out);
  }
  const Window& window() const { return window_; }

 protected:
  ~Memory() = default;
  void set_window(uint64_t start, const uint8_t* bytes, size_t size) { window_ = {start, bytes, size}; }

 private:
  Window window_;
};

}  // namespace wavelens::unwind
