// stdio makes its system calls inside libc, where no hook sees them. So its own functions are measured, and
// bytes count where the program hands them over or takes them, not where a buffer is filled or flushed.
#pragma once

#include <cstdio>

#include "probes/io/call.hpp"

namespace wavelens::io {

// kNoDescriptor for a stream on memory or on the program's own functions. Unlike fileno, it keeps errno.
int descriptor_of(const FILE* stream);

// One call that takes bytes from a stream. Those that had been pushed back have been counted already.
class StreamRead {
 public:
  StreamRead(runtime::CallSite site, FILE* stream);

  bool is_measured() const { return call_.is_measured(); }
  void finish(ssize_t bytes) const;

 private:
  FILE* stream_;
  size_t pushed_back_;
  Call call_;
};

// The same for scanf, which does not say how much it took.
class StreamScan {
 public:
  StreamScan(runtime::CallSite site, FILE* stream);

  void finish() const;

 private:
  ssize_t bytes_by_buffer() const;

  FILE* stream_;
  StreamRead read_;
  off_t position_ = -1;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

// `before` is where the stream would have read next until a byte was pushed back.
void note_pushed_back(FILE* stream, const char* before);
// For the functions that only the inline forms of getc and putc call.
void note_inline_use(const FILE* stream);
void note_if_wide(const FILE* stream);

}  // namespace wavelens::io
