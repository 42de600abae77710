// stdio makes its system calls inside libc, where no hook sees them. So its own functions are measured, and
// bytes count where the program hands them over or takes them, not where a buffer is filled or flushed.
#pragma once

#include <cstdio>

#include "probes/io/call.hpp"

namespace wavelens::io {

// kNoDescriptor for a stream on memory or on the program's own functions. Unlike fileno, it keeps errno.
int descriptor_of(const FILE* stream);

// getc_unlocked and putc_unlocked compile to code that moves a stream's pointers itself, and makes a call
// only at the end of the buffer. From the first such call on, the distance that the pointers move between two
// hooks is counted at the second.
void note_inline_use(const FILE* stream);
void count_inline_bytes(runtime::CallSite site, const FILE* stream);
void note_pointers(const FILE* stream);
void end_inline_use(const FILE* stream);

// One call that hands bytes to a stream, or for dprintf to a descriptor.
class StreamWrite {
 public:
  StreamWrite(runtime::CallSite site, const FILE* stream);
  StreamWrite(runtime::CallSite site, int fd) : call_(site, fd, Level::kStdio) {}

  void finish(IoEvent kind, ssize_t bytes) const {
    note_pointers(stream_);
    call_.finish(kind, bytes);
  }

 private:
  const FILE* stream_ = nullptr;
  Call call_;
};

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
void note_if_wide(const FILE* stream);

}  // namespace wavelens::io
