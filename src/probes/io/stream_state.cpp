#include "probes/io/stream_state.hpp"

#include "base/raw_syscall.hpp"

// musl has none of these.
extern "C" [[gnu::weak, gnu::visibility("default")]] FILE* _IO_list_all;
extern "C" [[gnu::weak, gnu::visibility("default")]] void _IO_list_lock();
extern "C" [[gnu::weak, gnu::visibility("default")]] void _IO_list_unlock();

namespace wavelens::io {
namespace {

// The kernel wipes it in the child of a fork, which must not write its parent's sums again.
struct alignas(processor::kLargestPageBytes) States {
  StreamState by_descriptor[1024];
  std::atomic<bool> is_wiped_on_fork;
};

States states;
thread_local char this_thread;

StreamState& state_of(int fd) {
  return states.by_descriptor[static_cast<unsigned>(fd) % std::size(states.by_descriptor)];
}

// 0 if the stream has another buffer by now, or has gone back in this one.
ssize_t advance(std::atomic<const char*>& known, const char* base, const char* next) {
  const char* before = known.exchange(next, std::memory_order_relaxed);
  return before != nullptr && before >= base && before <= next ? next - before : 0;
}

void note_if_wide(const FILE* stream) {
  static std::atomic<bool> is_reported;
  if (stream->_mode <= 0) return;
  report_once(is_reported, "bytes moved by the wide-character functions of stdio are not counted",
              "Use the byte functions, such as fputs and fprintf.");
}

[[gnu::destructor]] void close_all() {
  if (preload::session().has_io != 0) for_each_stream(WAVELENS_CALL_SITE, StreamState::close);
}

}  // namespace

StreamState* StreamState::visit(runtime::CallSite site, const FILE* stream) {
  const int fd = descriptor_of(stream);
  if (fd == kNoDescriptor) return nullptr;
  StreamState& state = state_of(fd);
  if (state.stream_.load(std::memory_order_relaxed) == nullptr) state.claim(stream);
  if (state.stream_.load(std::memory_order_relaxed) != stream) return nullptr;
  if (state.thread_.load(std::memory_order_relaxed) != &this_thread && !state.is_shared())
    state.is_shared_ = true;
  if (state.next_read_.load(std::memory_order_relaxed) != stream->_IO_read_ptr ||
      state.next_write_.load(std::memory_order_relaxed) != stream->_IO_write_ptr)
    state.count_inline_bytes(site, stream);
  return &state;
}

void StreamState::claim(const FILE* stream) {
  constexpr int kWipeOnFork = 18;
  if (!states.is_wiped_on_fork.exchange(true)) raw_syscall(SYS_madvise, &states, sizeof states, kWipeOnFork);
  const FILE* none = nullptr;
  if (stream_.compare_exchange_strong(none, stream)) thread_ = &this_thread;
}

// getc_unlocked and putc_unlocked compile to code that moves a stream's pointers itself, and makes a call
// only at the end of the buffer. So the distance that the pointers move between two hooks is counted at the
// second.
void StreamState::count_inline_bytes(runtime::CallSite site, const FILE* stream) {
  if (stream->_mode > 0 || (is_shared() && !has_inline_use_)) return;
  const ssize_t read = advance(next_read_, stream->_IO_read_base, stream->_IO_read_ptr);
  const ssize_t written = advance(next_write_, stream->_IO_write_base, stream->_IO_write_ptr);
  // Another thread may have come, and moved them, just now.
  if (!is_measuring() || (is_shared() && !has_inline_use_)) return;
  const int fd = descriptor_of(stream);
  const ring::IoTag tag{.is_inline = 1};
  if (read != 0) write_stream_event(site, fd, {IoEvent::kRead, preload::now(), 0, read, tag});
  if (written != 0) write_stream_event(site, fd, {IoEvent::kWrite, preload::now(), 0, written, tag});
}

void StreamState::close(runtime::CallSite site, const FILE* stream) {
  const int fd = descriptor_of(stream);
  if (fd == kNoDescriptor) return;
  note_if_wide(stream);
  StreamState* state = visit(site, stream);
  if (state == nullptr) return;
  for (Sum& sum : state->sums_) state->write(site, fd, sum);
  clear(fd);
}

void StreamState::clear(int fd) {
  StreamState& state = state_of(fd);
  if (fd == kNoDescriptor || state.stream_ == nullptr) return;
  for (Sum& sum : state.sums_) sum = {};
  state.end_offset = 0;
  state.thread_ = nullptr;
  state.is_shared_ = state.has_inline_use_ = false;
  state.next_read_ = state.next_write_ = nullptr;
  state.stream_ = nullptr;
}

Sum* StreamState::sum_for(runtime::CallSite site, int fd, IoEvent kind) {
  if (is_shared()) return nullptr;
  for (Sum& sum : sums_) {
    if (sum.return_address == *site && sum.site == site && sum.kind == kind) return &sum;
  }
  Sum& oldest = sums_[sum_count_++ % kSums];
  write(site, fd, oldest);
  oldest = {.site = site, .return_address = *site, .kind = kind};
  return &oldest;
}

// Even in a pause, since the calls were made before it.
void StreamState::write(runtime::CallSite site, int fd, Sum& sum) {
  if (sum.calls == 0) return;
  write_stream_event(
      site, fd,
      {sum.kind, preload::now(), sum.ticks, static_cast<ssize_t>(sum.bytes), {number_of(sum), sum.calls}});
  sum.bytes = sum.ticks = sum.calls = 0;
}

uint32_t StreamState::number_of(const Sum& sum) const {
  return static_cast<uint32_t>((this - states.by_descriptor) * kSums + (&sum - sums_) + 1);
}

void for_each_stream(runtime::CallSite site, void (*visit)(runtime::CallSite, const FILE*)) {
  if (&_IO_list_all == nullptr || _IO_list_lock == nullptr) return;
  _IO_list_lock();
  for (const FILE* stream = _IO_list_all; stream != nullptr; stream = stream->_chain) visit(site, stream);
  _IO_list_unlock();
}

}  // namespace wavelens::io
