#include "probes/io/stream_call.hpp"

#include <algorithm>
#include <cerrno>

// A program may have pointed stdin or stdout at a stream that it has since closed. These never go away,
// but musl has none.
extern "C" [[gnu::weak, gnu::visibility("default")]] FILE _IO_2_1_stdin_, _IO_2_1_stdout_;

namespace wavelens::io {
namespace {

// They are still there if the stream is about to read from the same place.
struct PushedBack {
  const FILE* stream;
  const char* next;
  size_t count;

  size_t count_at(const FILE* other, const char* place) const {
    return other == stream && place == next ? count : 0;
  }
};

thread_local PushedBack pushed_back;

struct InlineUse {
  std::atomic<const FILE*> stream;
  std::atomic<const char*> next_read;
  std::atomic<const char*> next_write;
};

InlineUse inline_uses[256];

InlineUse& entry_for(const FILE* stream) {
  return inline_uses[static_cast<unsigned>(descriptor_of(stream)) % std::size(inline_uses)];
}

// Null for a stream that has not been used so.
InlineUse* inline_use_of(const FILE* stream) {
  InlineUse& use = entry_for(stream);
  return stream != nullptr && use.stream.load(std::memory_order_relaxed) == stream ? &use : nullptr;
}

// 0 if the stream has another buffer by now, or has gone back in this one.
ssize_t advance(std::atomic<const char*>& known, const char* base, const char* next) {
  const char* before = known.exchange(next, std::memory_order_relaxed);
  return before != nullptr && before >= base && before <= next ? next - before : 0;
}

Call begin_call(runtime::CallSite site, const FILE* stream) {
  count_inline_bytes(site, stream);
  return {site, descriptor_of(stream), Level::kStdio};
}

off_t position_of(FILE* stream) {
  const int saved_errno = errno;
  const off_t position = ftello(stream);
  errno = saved_errno;
  return position;
}

[[gnu::destructor]] void check_standard_streams() {
  for (const FILE* stream : {&_IO_2_1_stdin_, &_IO_2_1_stdout_}) {
    note_if_wide(stream);
    count_inline_bytes(WAVELENS_CALL_SITE, stream);
  }
}

}  // namespace

int descriptor_of(const FILE* stream) {
  constexpr int kIsOnFile = 0x2000;  // glibc's _IO_IS_FILEBUF
  return stream != nullptr && (stream->_flags & kIsOnFile) != 0 ? std::max(stream->_fileno, kNoDescriptor)
                                                                : kNoDescriptor;
}

StreamWrite::StreamWrite(runtime::CallSite site, const FILE* stream)
    : stream_(stream), call_(begin_call(site, stream)) {}

StreamRead::StreamRead(runtime::CallSite site, FILE* stream)
    : stream_(stream),
      pushed_back_(stream == nullptr ? 0 : pushed_back.count_at(stream, stream->_IO_read_ptr)),
      call_(begin_call(site, stream)) {}

void StreamRead::finish(ssize_t bytes) const {
  const size_t again = std::min<size_t>(pushed_back_, std::max<ssize_t>(bytes, 0));
  if (pushed_back.stream == stream_ && stream_ != nullptr)
    pushed_back = {stream_, stream_->_IO_read_ptr, pushed_back_ - again};
  note_pointers(stream_);
  call_.finish(IoEvent::kRead, bytes - static_cast<ssize_t>(again));
}

StreamScan::StreamScan(runtime::CallSite site, FILE* stream) : stream_(stream), read_(site, stream) {
  if (!read_.is_measured()) return;
  position_ = position_of(stream);
  next_ = stream->_IO_read_ptr;
  end_ = stream->_IO_read_end;
}

void StreamScan::finish() const {
  if (read_.is_measured())
    read_.finish(position_ >= 0 ? position_of(stream_) - position_ : bytes_by_buffer());
}

// Right unless the call went through a whole buffer.
ssize_t StreamScan::bytes_by_buffer() const {
  static std::atomic<bool> is_reported;
  report_once(is_reported,
              "bytes that scanf took from a pipe or a terminal are estimated, and may be too few",
              "Give the program its input in a file.");
  const char* next = stream_->_IO_read_ptr;
  if (stream_->_IO_read_end == end_ && next >= next_) return next - next_;
  return (end_ - next_) + (next - stream_->_IO_read_base);
}

void note_pushed_back(FILE* stream, const char* before) {
  pushed_back = {stream, stream->_IO_read_ptr, pushed_back.count_at(stream, before) + 1};
}

void note_inline_use(const FILE* stream) {
  static std::atomic<bool> is_reported;
  if (descriptor_of(stream) == kNoDescriptor) return;
  entry_for(stream).stream = stream;
  report_once(
      is_reported,
      "getc_unlocked or putc_unlocked was compiled inline, so its bytes are worked out from the stream's "
      "buffer, and some may be missed or charged to the next call",
      "Build the code that calls them with -fno-inline.");
}

void count_inline_bytes(runtime::CallSite site, const FILE* stream) {
  InlineUse* use = inline_use_of(stream);
  if (use == nullptr) return;
  const auto count = [&](IoEvent kind, ssize_t bytes) {
    if (bytes != 0) Call(site, descriptor_of(stream), Level::kStdio).finish(kind, bytes);
  };
  count(IoEvent::kRead, advance(use->next_read, stream->_IO_read_base, stream->_IO_read_ptr));
  count(IoEvent::kWrite, advance(use->next_write, stream->_IO_write_base, stream->_IO_write_ptr));
}

void note_pointers(const FILE* stream) {
  if (InlineUse* use = inline_use_of(stream)) {
    use->next_read.store(stream->_IO_read_ptr, std::memory_order_relaxed);
    use->next_write.store(stream->_IO_write_ptr, std::memory_order_relaxed);
  }
}

void end_inline_use(const FILE* stream) {
  if (InlineUse* use = inline_use_of(stream)) use->stream = nullptr;
}

void note_if_wide(const FILE* stream) {
  static std::atomic<bool> is_reported;
  if (descriptor_of(stream) == kNoDescriptor || stream->_mode <= 0) return;
  report_once(is_reported, "bytes moved by the wide-character functions of stdio are not counted",
              "Use the byte functions, such as fputs and fprintf.");
}

}  // namespace wavelens::io
