// What is remembered of a stream between calls.
#pragma once

#include <cstdio>

#include "probes/io/call.hpp"

namespace wavelens::io {

// kNoDescriptor for a stream on memory or on the program's own functions. Unlike fileno, it keeps errno.
inline int descriptor_of(const FILE* stream) {
  constexpr int kIsOnFile = 0x2000;  // glibc's _IO_IS_FILEBUF
  return stream != nullptr && (stream->_flags & kIsOnFile) != 0 && stream->_fileno >= 0 ? stream->_fileno
                                                                                        : kNoDescriptor;
}

// The calls from one place that the buffer has served since the last one that was written.
struct Sum {
  static constexpr uint16_t kMostCalls = 251;  // a prime, so as not to keep step with the program's loops

  runtime::CallSite site;
  uint64_t return_address;
  uint64_t bytes;
  uint64_t ticks;
  uint16_t calls;
  uint16_t written_calls;  // summing begins only when the place has proved busy
  IoEvent kind;

  bool has_room() const { return written_calls == kMostCalls && calls < kMostCalls; }
};

// Hooks run outside the stream's lock. So once a second thread has used it, nothing is summed, and its
// pointers are believed only if there is no other way.
class StreamState {
 public:
  // For the start of a hook. Null if the stream has no descriptor, or another stream has its place.
  static StreamState* visit(runtime::CallSite site, const FILE* stream);
  // Writes what is left, and gives up the place.
  static void close(runtime::CallSite site, const FILE* stream);
  // For a stream that was just opened, in case the last one there was closed where no hook saw it.
  static void clear(int fd);

  // For the end of a hook.
  void note_pointers(const FILE* stream) {
    next_read_.store(stream->_IO_read_ptr, std::memory_order_relaxed);
    next_write_.store(stream->_IO_write_ptr, std::memory_order_relaxed);
  }
  void note_inline_use() { has_inline_use_.store(true, std::memory_order_relaxed); }
  bool is_shared() const { return is_shared_.load(std::memory_order_relaxed); }

  // Null if the stream is shared.
  Sum* sum_for(runtime::CallSite site, int fd, IoEvent kind);
  void write(runtime::CallSite site, int fd, Sum& sum);
  uint32_t number_of(const Sum& sum) const;

  // Where in the file the buffer ends, or 0 if that is not known.
  std::atomic<off_t> end_offset;

 private:
  static constexpr size_t kSums = 8;

  void claim(const FILE* stream);
  void count_inline_bytes(runtime::CallSite site, const FILE* stream);

  std::atomic<const FILE*> stream_;
  std::atomic<const void*> thread_;
  std::atomic<bool> is_shared_;
  std::atomic<bool> has_inline_use_;
  std::atomic<const char*> next_read_;
  std::atomic<const char*> next_write_;
  size_t sum_count_;
  Sum sums_[kSums];
};

// Calls visit(site, stream) for each open stream, as far as the C library tells of them.
void for_each_stream(runtime::CallSite site, void (*visit)(runtime::CallSite, const FILE*));

}  // namespace wavelens::io
