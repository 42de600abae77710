#include "probes/io/stream_call.hpp"

#include <algorithm>
#include <cerrno>

namespace wavelens::io {
namespace {

constexpr uint64_t kLongCallTicks = 100'000;  // such a call deserves a span of its own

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

// Returns how many of the bytes that were read from `before` had been pushed back.
ssize_t take_pushed_back(const FILE* stream, const char* before, ssize_t bytes) {
  if (pushed_back.stream != stream) return 0;
  const size_t count = pushed_back.count_at(stream, before);
  const size_t again = std::min<size_t>(count, std::max<ssize_t>(bytes, 0));
  pushed_back = {stream, stream->_IO_read_ptr, count - again};
  return static_cast<ssize_t>(again);
}

// Negative for a pipe or a terminal.
off_t offset_of_buffer_end(FILE* stream) {
  const int saved_errno = errno;
  const off_t position = ftello(stream);
  errno = saved_errno;
  return position < 0 ? position : position + (stream->_IO_read_end - stream->_IO_read_ptr);
}

}  // namespace

StreamCall::StreamCall(runtime::CallSite site, int fd, IoEvent kind, Size)
    : site_(site),
      fd_(fd),
      kind_(kind),
      is_measured_(fd >= 0 && is_measuring()),
      start_(is_measured_ ? preload::now() : 0) {}

StreamCall::StreamCall(runtime::CallSite site, FILE* stream, IoEvent kind, Size size)
    : site_(site), fd_(descriptor_of(stream)), kind_(kind), is_measured_(fd_ >= 0 && is_measuring()) {
  if (fd_ == kNoDescriptor) return;
  stream_ = stream;
  state_ = StreamState::visit(site, stream);
  before_ = next();
  if (!is_measured_) return;
  if (state_ != nullptr && kind != IoEvent::kOther) sum_ = state_->sum_for(site, fd_, kind);
  const char* end = kind == IoEvent::kRead ? stream->_IO_read_end : stream->_IO_write_end;
  if (size != Size::kOneByte || before_ >= end || sum_ == nullptr || sum_->written_calls != Sum::kMostCalls)
    start_ = preload::now();
}

void StreamCall::finish(ssize_t bytes, uint64_t ticks) const {
  const bool is_buffered = stream_ != nullptr && bytes > 0 && next() - before_ == bytes;
  if (stream_ != nullptr && kind_ == IoEvent::kRead) bytes -= take_pushed_back(stream_, before_, bytes);
  if (state_ != nullptr) {
    state_->note_pointers(stream_);
    if (!is_buffered) state_->end_offset.store(0, std::memory_order_relaxed);
  }
  if (!is_measured_) return;
  ring::IoTag tag;
  if (sum_ != nullptr) {
    if (is_buffered && sum_->has_room() && ticks < kLongCallTicks) {
      sum_->calls += 1;
      sum_->bytes += bytes;
      sum_->ticks += ticks;
      return;
    }
    state_->write(site_, fd_, *sum_);
    if (sum_->written_calls < Sum::kMostCalls) ++sum_->written_calls;
    tag.sum = state_->number_of(*sum_);
  }
  write_stream_event(site_, fd_, {kind_, start_ != 0 ? start_ : preload::now(), ticks, bytes, tag});
}

StreamScan::StreamScan(runtime::CallSite site, FILE* stream) : StreamCall(site, stream, IoEvent::kRead) {
  if (!is_measured_) return;
  end_ = stream->_IO_read_end;
  is_offset_kept_ = state_ != nullptr && !state_->is_shared();
  if (is_offset_kept_) end_offset_ = state_->end_offset.load(std::memory_order_relaxed);
  if (end_offset_ != 0) return;
  end_offset_ = offset_of_buffer_end(stream);
  if (is_offset_kept_) state_->end_offset.store(end_offset_, std::memory_order_relaxed);
  start_ = preload::now();
}

void StreamScan::finish() const {
  const uint64_t ticks = elapsed();
  StreamCall::finish(is_measured_ ? bytes_taken() : 0, ticks);
}

// A call that goes through whole buffers may look as if it had stayed in one. In a file, the next call that
// is seen to leave the buffer makes up for that, since the offset is then still the old one.
ssize_t StreamScan::bytes_taken() const {
  static std::atomic<bool> is_reported;
  const char* after = stream_->_IO_read_ptr;
  const bool has_stayed = stream_->_IO_read_end == end_ && after >= before_;
  if (end_offset_ < 0) {
    report_once(is_reported,
                "bytes that scanf took from a pipe or a terminal are estimated, and may be too few",
                "Give the program its input in a file.");
    return has_stayed ? after - before_ : (end_ - before_) + (after - stream_->_IO_read_base);
  }
  if (has_stayed && is_offset_kept_ && after > before_) return after - before_;
  return offset_of_buffer_end(stream_) - end_offset_ + (end_ - before_) - (stream_->_IO_read_end - after);
}

int push_back(runtime::CallSite site, int (*next)(int, FILE*), int c, FILE* stream) {
  if (descriptor_of(stream) == kNoDescriptor) return next(c, stream);
  StreamState* state = StreamState::visit(site, stream);
  const char* before = stream->_IO_read_ptr;
  const int result = next(c, stream);
  if (result != EOF) pushed_back = {stream, stream->_IO_read_ptr, pushed_back.count_at(stream, before) + 1};
  if (state != nullptr) {
    state->note_pointers(stream);
    state->end_offset.store(0, std::memory_order_relaxed);
  }
  return result;
}

}  // namespace wavelens::io
