#include "probes/io/call.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>

namespace wavelens::io {
namespace {

// A signal handler may itself make system calls, or jump out of one. It may do neither with stdio.
enum class Level : uint8_t { kSystem, kStdio };

void write_transfer(runtime::CallSite site, const runtime::Subject& file, const Transfer& transfer,
                    Level level) {
  const uint64_t words[] = {transfer.duration, static_cast<uint64_t>(std::max<ssize_t>(transfer.bytes, 0)),
                            std::bit_cast<uint64_t>(transfer.tag)};
  preload::host()->write_event_about(file, ring::Topic::kIo, event_head(transfer.kind, transfer.start),
                                     std::span(words), site, level == Level::kSystem);
}

}  // namespace

Call::Call(runtime::CallSite site, int fd) : site_(site) {
  if (fd < 0 || !is_measuring()) return;
  file_ = file_of(fd);
  start_ = preload::now();
}

Call Call::opening(runtime::CallSite site) {
  Call call(site, kNoDescriptor);
  if (is_measuring()) call.start_ = preload::now();
  return call;
}

Call Call::closing(runtime::CallSite site, int fd) {
  Call call(site, fd);
  if (call.is_measured()) {
    write_transfer(nullptr, call.file_, {IoEvent::kName, call.start_, 0, 0}, Level::kSystem);
    call.start_ = preload::now();
  }
  forget(fd);
  return call;
}

ssize_t Call::finish_copy(ssize_t bytes, int source_fd) const {
  finish(IoEvent::kWrite, bytes);
  if (is_measured() && bytes > 0) write(IoEvent::kCopiedFrom, file_of(source_fd), 0, bytes);
  return bytes;
}

int Call::finish_opening(int fd, const char* path) const {
  forget(fd);
  if (!is_measured()) return fd;
  // Any other failure may have come before the path was read, which then may not be readable.
  const bool has_path = fd < 0 && path != nullptr &&
                        (errno == ENOENT || errno == EACCES || errno == EEXIST || errno == ENOTDIR ||
                         errno == EISDIR || errno == EROFS || errno == ELOOP);
  if (fd >= 0 || (has_path && *path != 0))
    write(IoEvent::kOther, fd >= 0 ? file_of(fd) : file_named(path), preload::now() - start_, 0);
  return fd;
}

// A program may close every number up to its limit, so those that were not open share a name.
int Call::finish_closing(int result) const {
  if (!is_measured()) return result;
  const uint64_t duration = preload::now() - start_;
  write(IoEvent::kOther, result != 0 && errno == EBADF ? file_named("no open descriptor") : file_, duration,
        0);
  return result;
}

void Call::write(IoEvent kind, const runtime::Subject& file, uint64_t duration, ssize_t bytes) const {
  write_transfer(site_, file, {kind, start_, duration, bytes}, Level::kSystem);
}

void write_stream_event(runtime::CallSite site, int fd, const Transfer& transfer) {
  write_transfer(site, file_of(fd), transfer, Level::kStdio);
}

void report_once(std::atomic<bool>& is_reported, std::string_view reason, std::string_view remedy) {
  if (is_reported.load(std::memory_order_relaxed) || !is_measuring() || is_reported.exchange(true)) return;
  preload::host()->write_loss("io", reason, remedy, 1);
}

}  // namespace wavelens::io

WAVELENS_STAND_IN(void, wavelens_io_probe, ()) {}
