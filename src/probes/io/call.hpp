#pragma once

#include <sys/types.h>

#include "probes/io/descriptors.hpp"
#include "probes/preload/hook.hpp"

namespace wavelens::io {

using ring::IoEvent;

constexpr int kNoDescriptor = -1;

inline bool is_measuring() {
  return preload::session().has_io != 0 && preload::host()->is_measuring();
}

// One call of the program's, timed from when this is made. It has no destructor, since a cancelled thread
// would not run one.
class Call {
 public:
  Call(runtime::CallSite site, int fd);
  static Call opening(runtime::CallSite site);
  static Call closing(runtime::CallSite site, int fd);

  bool is_measured() const { return start_ != 0; }

  // A negative count is a failure, which moved nothing.
  void finish(IoEvent kind, ssize_t bytes = 0) const {
    if (is_measured()) write(kind, file_, preload::now() - start_, bytes);
  }
  // These return their first argument.
  ssize_t finish_copy(ssize_t bytes, int source_fd) const;
  int finish_opening(int fd, const char* path) const;
  int finish_closing(int result) const;

 private:
  void write(IoEvent kind, const runtime::Subject& file, uint64_t duration, ssize_t bytes) const;

  runtime::CallSite site_;
  runtime::Subject file_{};
  uint64_t start_ = 0;
};

struct Transfer {
  IoEvent kind;
  uint64_t start;
  uint64_t duration;
  ssize_t bytes;
  ring::IoTag tag{};
};

void write_stream_event(runtime::CallSite site, int fd, const Transfer& transfer);

// Says once in each process what the counts leave out.
void report_once(std::atomic<bool>& is_reported, std::string_view reason, std::string_view remedy);

}  // namespace wavelens::io
