// stdio makes its system calls inside libc, where no hook sees them. So its own functions are measured, and
// bytes count where the program hands them over or takes them, not where a buffer is filled or flushed.
#pragma once

#include "probes/io/stream_state.hpp"

namespace wavelens::io {

// Moving one byte in a buffer takes less time than reading the clock does.
enum class Size : uint8_t { kAny, kOneByte };

// One call on a stream, or for dprintf on a descriptor.
class StreamCall {
 public:
  StreamCall(runtime::CallSite site, FILE* stream, IoEvent kind, Size size = Size::kAny);
  StreamCall(runtime::CallSite site, int fd, IoEvent kind, Size size = Size::kAny);

  // Bytes that had been pushed back have been counted already, and are left out.
  void finish(ssize_t bytes) const { finish(bytes, elapsed()); }
  void note_inline_use() const {
    if (state_ != nullptr) state_->note_inline_use();
  }

 protected:
  uint64_t elapsed() const { return start_ != 0 ? preload::now() - start_ : 0; }
  void finish(ssize_t bytes, uint64_t ticks) const;
  const char* next() const {
    return kind_ == IoEvent::kRead ? stream_->_IO_read_ptr : stream_->_IO_write_ptr;
  }

  runtime::CallSite site_;
  FILE* stream_ = nullptr;
  int fd_;
  IoEvent kind_;
  bool is_measured_;
  StreamState* state_ = nullptr;
  Sum* sum_ = nullptr;
  const char* before_ = nullptr;
  uint64_t start_ = 0;
};

// The same for scanf, which does not say how much it took.
class StreamScan : StreamCall {
 public:
  StreamScan(runtime::CallSite site, FILE* stream);

  void finish() const;

 private:
  ssize_t bytes_taken() const;

  const char* end_ = nullptr;
  off_t end_offset_ = 0;
  bool is_offset_kept_ = false;
};

// Calls ungetc.
int push_back(runtime::CallSite site, int (*next)(int, FILE*), int c, FILE* stream);

}  // namespace wavelens::io
