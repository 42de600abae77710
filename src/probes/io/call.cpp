#include "probes/io/call.hpp"

#include <algorithm>
#include <cerrno>

namespace wavelens::io {
namespace {

bool is_measuring() {
  return preload::session().has_io != 0 && preload::host()->is_measuring();
}

}  // namespace

Call::Call(runtime::CallSite site, int fd, Level level) : site_(site), level_(level) {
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
    const uint64_t nothing[2] = {};
    preload::host()->write_event_about(call.file_, ring::Topic::kIo, event_head(IoEvent::kName, call.start_),
                                       std::span(nothing), nullptr, true);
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

void Call::write(IoEvent kind, const runtime::Subject& file, uint64_t duration, ssize_t bytes) const {
  const uint64_t words[] = {duration, static_cast<uint64_t>(std::max<ssize_t>(bytes, 0))};
  preload::host()->write_event_about(file, ring::Topic::kIo, event_head(kind, start_), std::span(words),
                                     site_, level_ == Level::kSystem);
}

void report_once(std::atomic<bool>& is_reported, std::string_view reason, std::string_view remedy) {
  if (is_reported.load(std::memory_order_relaxed) || !is_measuring() || is_reported.exchange(true)) return;
  preload::host()->write_loss("io", reason, remedy, 1);
}

}  // namespace wavelens::io

WAVELENS_STAND_IN(void, wavelens_io_probe, ()) {}
